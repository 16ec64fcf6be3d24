import { DAY, HOUR } from "../clock.ts";
import type { Services } from "../runtime/services.ts";
import { catchUpOnOutcomes } from "../store/outcomes.ts";
import { onDuty } from "../store/replica.ts";
import type { Db } from "../store/schema.ts";
import { endExpiredSignIns } from "../web/auth/sign-ins.ts";

/** Each statement holds up the store, and a blob can run to megabytes. */
const BLOBS_AT_ONCE = 50;

/** Deletes what tasks that ended long ago left behind, but for a short row each. Returns how many blobs went. */
export async function applyRetention(db: Db, { now, days }: { now: number; days: number }): Promise<number> {
  const cutoff = Math.floor(now - days * DAY);
  const longEnded = db.selectFrom("tasks").select("id").where("state", "!=", "open").where("ended_at", "<", cutoff);
  const expired = db
    .selectFrom("blobs")
    .select("key")
    .where(({ or, and, eb }) =>
      or([eb("task_id", "in", longEnded), and([eb("kind", "=", "index"), eb("at", "<", cutoff)])]),
    );
  const keys = (await expired.execute()).map(({ key }) => key);
  for (let from = 0; from < keys.length; from += BLOBS_AT_ONCE) {
    await db
      .deleteFrom("blobs")
      .where("key", "in", keys.slice(from, from + BLOBS_AT_ONCE))
      .execute();
    await new Promise(setImmediate);
  }
  for (const table of ["changes", "journal", "jobs", "runs"] as const) {
    await db.deleteFrom(table).where("task_id", "in", longEnded).execute();
  }
  // A start is remembered for good, or a label that is still there would begin the work again. A revert is counted for good.
  await db
    .deleteFrom("ledger")
    .where("task_id", "in", longEnded)
    .where("key", "not like", "start:%")
    .where("key", "not in", ["mandate", "reverted", "undoes"])
    .execute();
  // The monthly limit looks back 30 days, and an open graph's budget covers its ended children.
  const settled = longEnded.where((task) => task.or([task("root_id", "is", null), task("root_id", "in", longEnded)]));
  await db
    .deleteFrom("spend")
    .where("task_id", "in", settled)
    .where("at", "<", now - 31 * DAY)
    .execute();
  await endExpiredSignIns(db, now);
  return keys.length;
}

/** Applies retention now, and then hourly. */
export function startRetention({ db, clock, settings, log, features }: Services) {
  let running = Promise.resolve();
  let cancelTimer = () => {};
  const run = () => {
    cancelTimer = clock.after(HOUR, run);
    running = running
      .then(() =>
        onDuty({ db, clock }, { name: "retention", everyMs: HOUR }, async () => {
          await catchUpOnOutcomes(db, { features, now: clock.now() });
          return applyRetention(db, { now: clock.now(), days: settings.retentionDays });
        }),
      )
      .then((deleted = 0) => void (deleted > 0 && log.info({ deleted }, "Deleted expired sessions and evidence")))
      .catch((err) => log.error({ err }, "Could not delete what has expired"));
  };
  run();
  return {
    idle: () => running,
    stop() {
      cancelTimer();
      return running;
    },
  };
}
