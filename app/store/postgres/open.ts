import type { Store } from "../open.ts";
import { giveUpDuties } from "../replica.ts";
import { requireCurrent, upgrade } from "../upgrade.ts";
import { connectPostgres } from "./connect.ts";
import { wakeUpsOn } from "./wake-ups.ts";

/** `beside` is for a command that works next to the App, and leaves the tables as they are. */
export async function openPostgres(url: string, { beside = false } = {}): Promise<Store> {
  const { db, pool, liftTimeLimits } = await connectPostgres(url);
  try {
    if (beside) await requireCurrent(db);
    else {
      await db.transaction().execute(async (trx) => {
        await liftTimeLimits(trx);
        await upgrade(trx, "postgres");
      });
    }
  } catch (error) {
    await pool.end();
    throw error;
  }
  const wakeUps = wakeUpsOn(pool);
  return {
    ...wakeUps,
    db,
    async close() {
      // With the server out of reach, the duties run out by themselves and there is nothing to stop.
      await Promise.allSettled([beside || giveUpDuties(db), wakeUps.close()]);
      await pool.end();
    },
  };
}
