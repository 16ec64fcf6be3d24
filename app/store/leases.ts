import type { ExpressionBuilder, Updateable } from "kysely";
import { type Clock, HOUR, MINUTE } from "../clock.ts";
import { HOLD_MS } from "./replica.ts";
import { type Db, type Tables, withoutWriterLock } from "./schema.ts";

/** Someone else has taken the task, so whatever this holder saw is out of date. */
export class LeaseLost extends Error {}

function isDueAfter(time: number) {
  return (row: ExpressionBuilder<Tables, "tasks">) => row.or([row("wake_at", "is", null), row("wake_at", ">", time)]);
}

/** The right to act on one task. Its fence goes up with each new holder, and every write names it. */
export class Lease {
  readonly taskId: number;
  readonly #fence: number;
  readonly #db: Db;
  readonly #clock: Clock;

  constructor(given: { db: Db; clock: Clock; taskId: number; fence: number }) {
    this.taskId = given.taskId;
    this.#fence = given.fence;
    this.#db = given.db;
    this.#clock = given.clock;
  }

  /** Changes the task's row, and renews the lease. */
  async update(changes: Updateable<Tables["tasks"]>, db = this.#db): Promise<void> {
    // A mere renewal is the commonest write.
    const through = Object.keys(changes).length === 0 ? db.withPlugin(withoutWriterLock) : db;
    const { numUpdatedRows } = await through
      .updateTable("tasks")
      .set({ lease_until: this.#clock.now() + HOLD_MS, ...changes })
      .where("id", "=", this.taskId)
      .where("fence", "=", this.#fence)
      .where("lease_until", "is not", null)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) throw new LeaseLost(`Task ${this.taskId} has a new holder.`);
  }

  /** Runs the writes in a transaction, if the lease is still held. */
  write<T>(writes: (trx: Db) => Promise<T>): Promise<T> {
    return this.#db.transaction().execute(async (trx) => {
      await this.update({}, trx);
      return writes(trx);
    });
  }

  /** The one write that a former holder makes: a request that it had under way may have landed late. */
  async reportLoss(): Promise<void> {
    await this.#db
      .updateTable("tasks")
      .set((row) => ({ doubts: row("doubts", "+", 1), wake_at: this.#clock.now() }))
      .where("id", "=", this.taskId)
      .where("fence", "<>", this.#fence)
      .execute();
  }

  /** A wake-up that came during the work is kept. */
  release({ wakeAt, failures }: { wakeAt: number | undefined; failures: number }): Promise<void> {
    return this.#db.transaction().execute(async (trx) => {
      await this.update({ lease_until: null, failures }, trx);
      if (wakeAt === undefined) return;
      const wake_at = Math.ceil(wakeAt);
      await trx
        .updateTable("tasks")
        .set({ wake_at })
        .where("id", "=", this.taskId)
        .where(isDueAfter(wake_at))
        .execute();
    });
  }
}

/** Takes the tasks that are due, and those whose holder went away. */
export async function leaseDueTasks(db: Db, clock: Clock, most: number): Promise<Lease[]> {
  const now = clock.now();
  const tasks = db.selectFrom("tasks").select("id");
  const abandoned = await tasks.where("lease_until", "<=", now).limit(most).execute();
  const free = tasks.where("wake_at", "<=", now).where("lease_until", "is", null);
  const due = await free.orderBy("wake_at").limit(most).execute();
  const ids = [...abandoned, ...due].slice(0, most).map(({ id }) => id);
  if (ids.length === 0) return [];
  const taken = await db
    .updateTable("tasks")
    .set((row) => ({ lease_until: now + HOLD_MS, wake_at: null, fence: row("fence", "+", 1) }))
    .where("id", "in", ids)
    .where((row) => row.or([row("lease_until", "is", null).and("wake_at", "<=", now), row("lease_until", "<=", now)]))
    .returning(["id", "fence"])
    .execute();
  return taken.map(({ id, fence }) => new Lease({ db, clock, taskId: id, fence }));
}

/** When a task is next due, or a holder that has gone quiet loses one. */
export async function nextWakeUp(db: Db): Promise<number | undefined> {
  const free = db
    .selectFrom("tasks")
    .select("wake_at")
    .where("wake_at", "is not", null)
    .where("lease_until", "is", null);
  const held = db.selectFrom("tasks").select("lease_until").where("lease_until", "is not", null);
  const { wake, expiry } = await db
    .selectNoFrom([free.orderBy("wake_at").limit(1).as("wake"), held.orderBy("lease_until").limit(1).as("expiry")])
    .executeTakeFirstOrThrow();
  const times = [wake, expiry].filter((time) => time !== null);
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** A new process has no answers to revalidate, so a thousand visits at once would spend GitHub's hourly limit. */
const WAVE = { tasks: 20, everyMs: 15 * MINUTE };

/**
 * Has every open task looked at, in waves, beginning with those that are due soonest. Only a long sleep that ran out
 * while the App was down is made longer.
 */
export async function wakeAllInTurn(db: Db, { now, downSince }: { now: number; downSince: number }): Promise<void> {
  const open = await db.selectFrom("tasks").select(["id", "wake_at"]).where("state", "=", "open").execute();
  const ids = open.sort((a, b) => (a.wake_at ?? 0) - (b.wake_at ?? 0)).map(({ id }) => id);
  for (let wave = 0; ids.length > 0; wave++) {
    const wake_at = now + wave * WAVE.everyMs;
    await db
      .updateTable("tasks")
      .set({ wake_at })
      .where("id", "in", ids.splice(0, WAVE.tasks))
      .where((row) =>
        row.or([isDueAfter(wake_at)(row), row("wake_at", ">", downSince + HOUR).and("wake_at", "<", now)]),
      )
      .execute();
  }
}
