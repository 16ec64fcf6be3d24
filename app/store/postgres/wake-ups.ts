import { setTimeout as pause } from "node:timers/promises";
import type { Pool } from "pg";
import PgBoss from "pg-boss";
import { SECOND } from "../../clock.ts";
import type { Store } from "../open.ts";

const QUEUE = "legion-wake-up";

/**
 * A wake-up carries nothing: it has some replica look at the tables, which say what is due. So work does not wait for
 * a replica that is full or gone, and one that is lost only leaves it to the look that each takes every minute.
 */
export function wakeUpsOn(pool: Pool): Pick<Store, "announce" | "listen" | "close"> {
  const boss = new PgBoss({
    db: { executeSql: (text, values) => pool.query(text, values) },
    schedule: false,
    archiveCompletedAfterSeconds: 60,
    deleteAfterHours: 1,
  });
  let report: (err: unknown) => void = () => {};
  boss.on("error", (err) => report(err));
  let started: Promise<void> | undefined;
  const start = () => {
    // A short queue holds at most one waiting job.
    started ??= boss.start().then(() => boss.createQueue(QUEUE, { name: QUEUE, policy: "short", retryLimit: 0 }));
    return started;
  };
  let sent: Promise<unknown> = Promise.resolve();
  let waitsToSend = false;

  const closing = new AbortController();
  let listening: Promise<void> | undefined;
  // pg-boss's own worker does not await a job's completion, so a connection lost just then would end the process.
  const keepTaking = async (onWakeUp: () => void) => {
    const { signal } = closing;
    while (!signal.aborted) {
      const [job] = await boss.fetch(QUEUE);
      if (job) {
        onWakeUp();
        await boss.complete(QUEUE, job.id).catch((err) => report(err));
      }
      await pause(SECOND, undefined, { signal }).catch(() => {});
    }
  };

  return {
    announce() {
      if (waitsToSend) return;
      waitsToSend = true;
      sent = sent
        .then(() => {
          waitsToSend = false;
          return start();
        })
        .then(() => boss.send(QUEUE, {}, { expireInSeconds: 30 }))
        .catch((err) => report(err));
    },
    async listen({ log, onWakeUp }) {
      report = (err) => log.warn({ err }, "Could not pass a wake-up between replicas");
      await start();
      listening = keepTaking(onWakeUp);
    },
    async close() {
      closing.abort();
      await Promise.all([sent, listening]);
      report = () => {};
      await boss.stop({ graceful: false });
    },
  };
}
