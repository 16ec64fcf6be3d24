import { sql } from "kysely";
import type { Db } from "../../store/schema.ts";
import type { Task } from "../../store/tasks.ts";

/** By task: what it and the tasks that it was split into have spent on models. */
export type Costs = Map<number, number>;

export async function readCosts(db: Db, tasks: Task[]): Promise<Costs> {
  const ids = [-1, ...tasks.map(({ id }) => id)];
  const roots = [-1, ...tasks.flatMap(({ id, root_id, pull_number }) => (pull_number ? [] : (root_id ?? id)))];
  const rows = await db
    .selectFrom("tasks")
    .select(["id", "parent_id"])
    .select(({ selectFrom, fn }) =>
      fn
        .coalesce(
          selectFrom("spend")
            .select(fn.sum<number>(sql.ref("usd")).as("usd"))
            .whereRef("task_id", "=", "tasks.id"),
          selectFrom("outcomes").select("usd").whereRef("task_id", "=", "tasks.id"),
        )
        .as("usd"),
    )
    .where((row) => row.or([row("id", "in", ids), row("root_id", "in", roots)]))
    .execute();
  const parents = new Map(rows.map(({ id, parent_id }) => [id, parent_id]));
  const costs: Costs = new Map();
  for (const { id, usd } of rows)
    for (let at: number | null | undefined = id; at; at = parents.get(at))
      costs.set(at, (costs.get(at) ?? 0) + Number(usd ?? 0));
  return costs;
}
