import { readMeta, removeMeta, writeMeta } from "../../store/meta.ts";
import type { Db } from "../../store/schema.ts";
import { TrackerDown } from "../tracker.ts";
import type { LinearWorkspace } from "./workspace.ts";

const KEY = "linear-lockout";

/** Linear will not let Legion in. Work goes on as in an outage, but only the operator can end this one. */
export class Lockout extends TrackerDown {
  readonly says: string;
  readonly remedy: string;

  constructor(says: string, remedy: string) {
    super(`${says} ${remedy}`);
    this.says = says;
    this.remedy = remedy;
  }
}

/** Keeps what a poll met, for the dashboard of any replica. Returns whether it is news. */
export async function noteLockout(db: Db, lockout: Lockout | undefined): Promise<boolean> {
  if ((await readMeta(db, KEY)) === lockout?.message) return false;
  await (lockout ? writeMeta(db, KEY, lockout.message) : removeMeta(db, KEY));
  return true;
}

/** The cause and the remedy, while Legion is locked out. It asks Linear nothing. */
export async function knownLockout(given: {
  db: Db;
  linear: LinearWorkspace | undefined;
}): Promise<string | undefined> {
  const { db, linear } = given;
  // With no token there is no poll to note it.
  return linear && ((await linear.agent?.installation.lockout())?.message ?? readMeta(db, KEY));
}
