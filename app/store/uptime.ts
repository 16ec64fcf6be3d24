import { type Clock, SECOND } from "../clock.ts";
import { readMeta, writeMeta } from "./meta.ts";
import type { Db } from "./schema.ts";

const BEAT_MS = 30 * SECOND;
/** After a shorter silence, another replica may be running. */
const SHARED_SILENCE_MS = 1.5 * BEAT_MS;

/** A clock that stands still while the App is down, so that its downtime counts toward no deadline. */
export interface Uptime {
  now(): number;
  /** When the App was last known to run, before this process began. */
  lastRanAt: number;
  stop(): void;
}

/** With `shared`, the App is down only when every replica is, and all of them read the same time. */
export async function startUptime(db: Db, clock: Clock, { shared = false } = {}): Promise<Uptime> {
  const save = ({ wasAway }: { wasAway: boolean }) =>
    db.transaction().execute(async (trx) => {
      const at = clock.now();
      const saved = await readMeta(trx, "uptime");
      const last: { at: number; downtime: number } = saved ? JSON.parse(saved) : { at, downtime: 0 };
      const wasDown = wasAway && (!shared || at - last.at > SHARED_SILENCE_MS);
      const downtime = last.downtime + (wasDown ? at - last.at : 0);
      await writeMeta(trx, "uptime", JSON.stringify({ at, downtime }));
      return { downtime, lastRanAt: last.at };
    });
  let { downtime, lastRanAt } = await save({ wasAway: true });
  // While the store is out of reach, no worker can be heard either.
  let cutOff = false;
  const beat = async () => {
    stop = clock.after(cutOff ? 3 * SECOND : BEAT_MS, beat);
    try {
      ({ downtime } = await save({ wasAway: cutOff }));
      cutOff = false;
    } catch {
      cutOff = true;
    }
  };
  let stop = clock.after(BEAT_MS, beat);
  return { now: () => clock.now() - downtime, lastRanAt, stop: () => stop() };
}
