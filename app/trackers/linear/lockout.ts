import { readMeta, removeMeta, writeMeta } from "../../store/meta.ts";
import type { Db } from "../../store/schema.ts";
import { TrackerDown } from "../tracker.ts";

export const LOCKOUT_KEY = "linear-lockout";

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
  if ((await readMeta(db, LOCKOUT_KEY)) === lockout?.message) return false;
  await (lockout ? writeMeta(db, LOCKOUT_KEY, lockout.message) : removeMeta(db, LOCKOUT_KEY));
  return true;
}
