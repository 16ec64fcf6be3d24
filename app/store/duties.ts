import type { Clock } from "../clock.ts";
import { HOLD_MS, renewing, replicaOf } from "./replica.ts";
import type { Db } from "./schema.ts";

/**
 * Does recurring work, unless another replica is at it or has done it within `everyMs`. The replica that did it last
 * may always do it again, so a duty stays with one replica for as long as that one lives.
 */
export async function onDuty<T>(
  { db, clock }: { db: Db; clock: Clock },
  { name, everyMs }: { name: string; everyMs: number },
  work: () => Promise<T>,
): Promise<T | undefined> {
  const holder = replicaOf(db);
  const now = clock.now();
  const mine = { holder, held_until: now + HOLD_MS };
  const taken = await db
    .insertInto("duties")
    .values({ name, ...mine })
    .onConflict((conflict) =>
      conflict
        .column("name")
        .doUpdateSet(mine)
        .where((row) => row.or([row("duties.holder", "=", holder), row("duties.held_until", "<=", now)])),
    )
    .returning("name")
    .executeTakeFirst();
  if (!taken) return undefined;
  const duty = db.updateTable("duties").where("name", "=", name).where("holder", "=", holder);
  const holdFor = (ms: number) => duty.set({ held_until: Math.ceil(clock.now() + ms) }).execute();
  const done = await renewing({ clock, renew: () => holdFor(HOLD_MS) }, work);
  await holdFor(everyMs);
  return done;
}

/** So that the next replica to start, or to come round, takes them at once. */
export async function giveUpDuties(db: Db): Promise<void> {
  await db.deleteFrom("duties").where("holder", "=", replicaOf(db)).execute();
}
