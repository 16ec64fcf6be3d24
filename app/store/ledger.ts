import type { Entry, Fact } from "../engine/ledger.ts";
import type { Db } from "./schema.ts";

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
