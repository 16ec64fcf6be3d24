import { randomUUID } from "node:crypto";
import { type Clock, SECOND } from "../clock.ts";
import type { Db } from "./schema.ts";

/** How long a replica keeps a task, an event or a duty after its last sign of life. A request to GitHub is shorter. */
export const HOLD_MS = 45 * SECOND;

const names = new WeakMap<Db, string>();

/** The name under which this process holds things in this store. */
export function replicaOf(db: Db): string {
  const name = names.get(db) ?? randomUUID();
  names.set(db, name);
  return name;
}

/** Keeps a hold alive for as long as the work takes. */
export async function renewing<T>(
  { clock, renew }: { clock: Clock; renew(): Promise<unknown> },
  work: () => Promise<T>,
): Promise<T> {
  let renewed: Promise<unknown> | undefined;
  const beat = () => {
    cancel = clock.after(HOLD_MS / 3, beat);
    // If the hold is gone, the work finds that out at its next write.
    renewed = renew().catch(() => {});
  };
  let cancel = clock.after(HOLD_MS / 3, beat);
  try {
    return await work();
  } finally {
    cancel();
    await renewed;
  }
}

/** Writes that must reach the store, even if it is away when they are first tried. Each is safe to repeat. */
export class PendingWrites {
  readonly #writes = new Set<() => Promise<void>>();

  add(write: () => Promise<void>): Promise<void> {
    this.#writes.add(write);
    return this.settle();
  }

  async settle(): Promise<void> {
    for (const write of this.#writes) {
      await write();
      this.#writes.delete(write);
    }
  }
}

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
