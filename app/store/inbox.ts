import type { ExpressionBuilder, Insertable } from "kysely";
import type { Clock } from "../clock.ts";
import { LeaseLost } from "./leases.ts";
import { HOLD_MS, replicaOf } from "./replica.ts";
import { type Db, type Tables, withoutWriterLock } from "./schema.ts";

/** Events on one topic are read in order, so they wait while another replica is reading one. */
function topicIsFree(db: Db, now: number) {
  return ({ not, exists, selectFrom }: ExpressionBuilder<Tables, "inbox">) =>
    not(
      exists(
        selectFrom("inbox as held")
          .select("held.id")
          .whereRef("held.topic", "=", "inbox.topic")
          .where("held.reader", "is not", null)
          .where("held.reader", "<>", replicaOf(db))
          .where("held.due_at", ">", now),
      ),
    );
}

function unread(db: Db, now: number) {
  return db.selectFrom("inbox").where("due_at", "is not", null).where(topicIsFree(db, now)).orderBy("due_at");
}

/** Takes events that are due, oldest first, and hides them from other readers. */
export async function takeEvents(db: Db, { now, most }: { now: number; most: number }) {
  const due = await unread(db, now).select("id").where("due_at", "<=", now).limit(most).execute();
  const ids = due.map(({ id }) => id);
  if (ids.length === 0) return [];
  const taken = await db
    .updateTable("inbox")
    .set({ due_at: now + HOLD_MS, reader: replicaOf(db) })
    .where("id", "in", ids)
    .where("due_at", "<=", now)
    .where(topicIsFree(db, now))
    .returningAll()
    .execute();
  return taken.sort((a, b) => a.received_at - b.received_at || ids.indexOf(a.id) - ids.indexOf(b.id));
}

export async function nextEventDue(db: Db, now: number): Promise<number | undefined> {
  return (await unread(db, now).select("due_at").limit(1).executeTakeFirst())?.due_at ?? undefined;
}

/** Changes the event only while this replica is its reader. */
function heldEvent(db: Db, id: string) {
  return db.updateTable("inbox").where("id", "=", id).where("reader", "=", replicaOf(db));
}

export async function renewEvent({ db, clock }: { db: Db; clock: Clock }, id: string): Promise<void> {
  const renewal = heldEvent(db, id).set({ due_at: clock.now() + HOLD_MS });
  const { numUpdatedRows } = await renewal.executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw new LeaseLost(`The event ${id} has a new reader.`);
}

/**
 * Marks an event as read, and says whether this replica was still its reader. Those that finish together share one
 * commit. The id stays, to know a repeat by.
 */
export function eventFiler(db: Db): (id: string) => Promise<boolean> {
  let batch: { ids: string[]; filed: Promise<{ id: string }[]> } | undefined;
  const file = (ids: string[]) => {
    batch = undefined;
    const held = db.updateTable("inbox").where("id", "in", ids).where("reader", "=", replicaOf(db));
    return held.set({ reader: null, due_at: null, signal: "", topic: null }).returning("id").execute();
  };
  return (id) => {
    const ids: string[] = [];
    batch ??= { ids, filed: new Promise(setImmediate).then(() => file(ids)) };
    batch.ids.push(id);
    return batch.filed.then((filed) => filed.some((event) => event.id === id));
  };
}

/** One whose id is already there is dropped. */
export async function addEvents(db: Db, rows: Insertable<Tables["inbox"]>[]): Promise<void> {
  const insert = db.insertInto("inbox").values(rows).withPlugin(withoutWriterLock);
  await insert.onConflict((conflict) => conflict.doNothing()).execute();
}

export async function makeUnreadDue(db: Db): Promise<void> {
  await db.updateTable("inbox").set({ due_at: 0 }).where("due_at", "is not", null).execute();
}

/** Lets go of an event that could not be acted on. Says whether this replica was still its reader. */
export async function putBack(db: Db, id: string, next: { due_at: number | null; attempts: number }): Promise<boolean> {
  return (
    (
      await heldEvent(db, id)
        .set({ reader: null, ...next })
        .executeTakeFirstOrThrow()
    ).numUpdatedRows > 0n
  );
}

export async function isRead(db: Db, id: string): Promise<boolean> {
  return (await db.selectFrom("inbox").select("due_at").where("id", "=", id).executeTakeFirst())?.due_at === null;
}

export async function forgetReadBefore(db: Db, time: number): Promise<void> {
  await db.deleteFrom("inbox").where("received_at", "<", time).where("due_at", "is", null).execute();
}
