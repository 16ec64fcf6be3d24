import { type Clock, SECOND } from "../clock.ts";
import type { Db } from "./schema.ts";

const BEAT_MS = 30 * SECOND;

/** A clock that stands still while the App is down, so that its downtime counts toward no deadline. */
export interface Uptime {
  now(): number;
  stop(): void;
}

export async function startUptime(db: Db, clock: Clock): Promise<Uptime> {
  const last = await db.selectFrom("meta").select("value").where("key", "=", "uptime").executeTakeFirst();
  const downtime = last ? clock.now() - Number(last.value) : 0;
  const now = () => clock.now() - downtime;
  const save = () => {
    const value = String(now());
    const upsert = db.insertInto("meta").values({ key: "uptime", value });
    return upsert.onConflict((conflict) => conflict.column("key").doUpdateSet({ value })).execute();
  };
  const beat = () => {
    stop = clock.after(BEAT_MS, beat);
    // A missed beat only lengthens deadlines after the next start.
    save().catch(() => {});
  };
  await save();
  let stop = clock.after(BEAT_MS, beat);
  return { now, stop: () => stop() };
}
