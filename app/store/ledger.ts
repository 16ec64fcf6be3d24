import type { Insertable } from "kysely";
import type { Effect } from "../engine/effects.ts";
import type { Entry, Fact } from "../engine/ledger.ts";
import type { Db, Tables } from "./schema.ts";

export async function record(db: Db, entry: { taskId: number; key: string; fact: Fact; now: number }): Promise<void> {
  await db
    .insertInto("ledger")
    .values({ task_id: entry.taskId, key: entry.key, fact: JSON.stringify(entry.fact), at: entry.now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function loadLedger(db: Db, taskId: number): Promise<Entry[]> {
  const rows = await db
    .selectFrom("ledger")
    .select(["key", "fact"])
    .where("task_id", "=", taskId)
    .orderBy("id")
    .execute();
  return rows.map(({ key, fact }) => ({ ...JSON.parse(fact), key }));
}

export function loadJournal(db: Db, taskId: number) {
  const lines = db.selectFrom("journal").select(["id", "at", "step", "kind", "reason"]).where("task_id", "=", taskId);
  return lines.orderBy("id").execute();
}

export async function addToJournal(db: Db, lines: Insertable<Tables["journal"]>[]): Promise<void> {
  await db.insertInto("journal").values(lines).execute();
}

export async function loadOutbox(db: Db, taskId: number): Promise<Effect[]> {
  const rows = await db.selectFrom("outbox").select("effect").where("task_id", "=", taskId).execute();
  return rows.map(({ effect }) => JSON.parse(effect));
}

export async function addToOutbox(db: Db, given: { taskId: number; effect: Effect; now: number }): Promise<void> {
  const { taskId, effect, now } = given;
  await db
    .insertInto("outbox")
    .values({ task_id: taskId, key: effect.key, effect: JSON.stringify(effect), at: now })
    .execute();
}

export async function removeFromOutbox(db: Db, taskId: number, key: string): Promise<void> {
  await db.deleteFrom("outbox").where("task_id", "=", taskId).where("key", "=", key).execute();
}
