import { sql } from "kysely";
import type { Db } from "../../store/schema.ts";
import type { Task } from "../../store/tasks.ts";
import { idsOf, type Repos, readByIds } from "./tasks.ts";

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

/** The costliest tasks by the runs of a period. A goal stands for all that it was split into. */
export async function readCostliest(db: Db, repos: Repos, { since, most }: { since: number; most: number }) {
  const rows = await db
    .selectFrom("runs")
    .innerJoin("tasks", "tasks.id", "runs.task_id")
    .select(({ fn }) => [
      fn.coalesce("root_id", "tasks.id").as("top"),
      fn.countAll().as("runs"),
      fn.sum("cost_usd").as("usd"),
      fn.sum(sql`input_tokens + output_tokens`).as("tokens"),
    ])
    .where("runs.repo_id", "in", idsOf(repos))
    .where("runs.created_at", ">=", since)
    .where("started_at", "is not", null)
    .groupBy("top")
    .orderBy("usd", "desc")
    .execute();
  const tasks = await readByIds(
    db,
    repos,
    rows.slice(0, most).map(({ top }) => Number(top)),
  );
  const costliest = tasks.map((task) => {
    const row = rows.find(({ top }) => Number(top) === task.id);
    return { task, runs: Number(row?.runs), usd: Number(row?.usd), tokens: Number(row?.tokens) };
  });
  return { costliest, of: rows.length };
}
