import { sql } from "kysely";
import type { Db } from "../../store/schema.ts";
import type { TaskView } from "../../store/tasks.ts";
import { idsOf, type Repos, readByIds, tasksIn } from "./tasks.ts";

export const MOST_ROWS = 10;

export interface Sum {
  runs: number;
  tokens: number;
  usd: number;
}

export type Spend = Awaited<ReturnType<typeof readSpend>>;

/** What the runs asked for since then have cost. The store adds them up, as there may be a hundred thousand. */
export async function readSpend(db: Db, repos: Repos, since: number) {
  const runs = db
    .selectFrom("runs")
    .select(({ fn }) => [
      fn.countAll().as("runs"),
      fn.sum(sql`input_tokens + output_tokens`).as("tokens"),
      fn.sum("cost_usd").as("usd"),
    ])
    .where("repo_id", "in", idsOf(repos))
    .where("created_at", ">=", since)
    .where("started_at", "is not", null);
  const seats = (await runs.select(["step", "agent"]).groupBy(["step", "agent"]).execute()).map((row) => {
    const { model, name, estimated = [] } = JSON.parse(row.agent ?? '{"name":"(no model)"}');
    return { ...row, model: String(model ?? name), estimated: estimated as string[] };
  });
  const tasks = await tasksIn(db, repos)
    .innerJoin(runs.select("task_id").groupBy("task_id").as("sums"), "task_id", "id")
    .select(["id", "root_id", "view", "runs", "tokens", "usd"])
    .execute();
  const { minutes } = await db
    .selectFrom("spend")
    .select(db.fn.sum("minutes").as("minutes"))
    .where("repo_id", "in", idsOf(repos))
    .where("at", ">=", since)
    .executeTakeFirstOrThrow();

  // A goal stands for all that it was split into.
  const byTask = sumBy(tasks, ({ id, root_id }) => [root_id ?? id]);
  return {
    total: sumBy(seats, () => ["total"])[0] ?? { runs: 0, tokens: 0, usd: 0 },
    runnerMinutes: Number(minutes ?? 0),
    estimated: [...new Set(seats.flatMap(({ estimated }) => estimated))].sort(),
    byTask,
    costliest: await readByIds(
      db,
      repos,
      byTask.slice(0, MOST_ROWS).map(({ name }) => name),
    ),
    step: sumBy(seats, ({ step }) => [step]),
    model: sumBy(seats, ({ model }) => [model]),
    label: sumBy(tasks, ({ view }) => {
      const { labels = [] }: TaskView = JSON.parse(view);
      return labels.length > 0 ? labels : ["(no label)"];
    }),
  };
}

/** Costliest first. A row counts under each of its names. */
function sumBy<Row extends Record<keyof Sum, unknown>, Name>(rows: Row[], namesOf: (row: Row) => Name[]) {
  const sums = new Map<Name, Sum & { name: Name }>();
  for (const row of rows) {
    for (const name of namesOf(row)) {
      const sum = sums.get(name) ?? { name, runs: 0, tokens: 0, usd: 0 };
      for (const field of ["runs", "tokens", "usd"] as const) sum[field] += Number(row[field]);
      sums.set(name, sum);
    }
  }
  return [...sums.values()].sort((one, other) => other.usd - one.usd);
}
