import { MINUTE } from "../clock.ts";
import type { Service } from "../trackers/tracker.ts";
import type { Db } from "./schema.ts";
import { toTask } from "./tasks.ts";

export interface CostRow {
  name: string;
  runs: number;
  input_tokens: number;
  output_tokens: number;
  usd: number;
  runner_minutes: number;
  tasks: number;
  merged: number;
  /** Of the merged tasks: the share that nothing sent back, the mean times sent back, and the median time taken. */
  first_pass_rate: number | null;
  rounds: number | null;
  minutes_to_merge: number | null;
}

export const GROUPINGS = ["task", "step", "model", "label"] as const;
export type Grouping = (typeof GROUPINGS)[number];
export type CostReport = { total: CostRow; estimated_models: string[] } & Record<Grouping, CostRow[]>;

interface Line extends Pick<CostRow, "input_tokens" | "output_tokens" | "usd" | "runner_minutes"> {
  estimated: string[];
  names: Record<Grouping, string[]>;
  task: { id: number; mergedInMs: number | undefined; returns: number };
}

interface Scope {
  repoIds?: number[];
  taskIds?: number[];
  since?: number;
  /** The other tracker's labels are left out, as it may have other readers. */
  labelsFrom?: Service;
}

export async function costReport(db: Db, scope: Scope = {}): Promise<CostReport> {
  const lines = await readLines(db, scope);
  const by = (grouping: Grouping) => {
    const groups = new Map<string, Line[]>();
    for (const line of lines) {
      for (const name of line.names[grouping]) groups.get(name)?.push(line) ?? groups.set(name, [line]);
    }
    return Array.from(groups, ([name, some]) => summarise(name, some)).sort((one, other) => other.usd - one.usd);
  };
  return {
    total: summarise("total", lines),
    estimated_models: [...new Set(lines.flatMap(({ estimated }) => estimated))].sort(),
    task: by("task"),
    step: by("step"),
    model: by("model"),
    label: by("label"),
  };
}

async function readLines(db: Db, { repoIds, taskIds, since = 0, labelsFrom }: Scope): Promise<Line[]> {
  let runs = db.selectFrom("runs").where("runs.created_at", ">=", since).where("started_at", "is not", null);
  if (repoIds) runs = runs.where("runs.repo_id", "in", [-1, ...repoIds]);
  if (taskIds) runs = runs.where("runs.task_id", "in", [-1, ...taskIds]);
  const rows = await runs
    .select(["runs.task_id", "step", "agent", "cost_usd", "input_tokens", "output_tokens"])
    .select((row) =>
      row
        .selectFrom("spend")
        .select(({ fn }) => fn.sum<number>("minutes").as("sum"))
        .whereRef("run_id", "=", "runs.id")
        .as("minutes"),
    )
    .execute();
  const tasks = await db
    .selectFrom("tasks")
    .innerJoin("repositories", "repositories.id", "tasks.repo_id")
    .selectAll("tasks")
    .select(["owner", "name"])
    .select((row) =>
      row
        .selectFrom("ledger")
        .select(({ fn }) => fn.countAll<number>().as("count"))
        .whereRef("task_id", "=", "tasks.id")
        .where("key", "like", "return:%")
        .as("returns"),
    )
    .where("tasks.id", "in", runs.select("runs.task_id"))
    .execute();
  const described = new Map(
    tasks.map(({ owner, name, returns, ...row }) => {
      const { id, state, pull_number, created_at, ended_at, view } = toTask(row);
      const mergedInMs = state === "merged" && pull_number && ended_at ? ended_at - created_at : undefined;
      const names = {
        task: [`${owner}/${name} ${view.issue?.key ?? id}`],
        label: view.labels?.length && (labelsFrom ?? row.service) === row.service ? view.labels : ["(no label)"],
      };
      return [id, { names, task: { id, mergedInMs, returns: Number(returns) } }];
    }),
  );
  return rows.flatMap(({ task_id, step, agent, cost_usd, minutes, ...tokens }) => {
    const of = described.get(task_id);
    const { model, name, estimated = [] } = JSON.parse(agent ?? '{"name":"(no model)"}');
    return of
      ? [
          {
            ...tokens,
            usd: cost_usd,
            estimated,
            runner_minutes: Number(minutes ?? 0),
            task: of.task,
            names: { ...of.names, step: [step], model: [model ?? name] },
          },
        ]
      : [];
  });
}

function summarise(name: string, lines: Line[]): CostRow {
  const round = (value: number) => Math.round(value * 10_000) / 10_000;
  const sum = (field: "input_tokens" | "output_tokens" | "usd" | "runner_minutes") =>
    round(lines.reduce((all, line) => all + line[field], 0));
  const tasks = [...new Set(lines.map((line) => line.task))];
  const merged = tasks.filter((task) => task.mergedInMs !== undefined);
  const mean = (of: (task: Line["task"]) => number) =>
    merged.length > 0 ? round(merged.reduce((all, task) => all + of(task), 0) / merged.length) : null;
  const median = merged.map((task) => task.mergedInMs ?? 0).sort((a, b) => a - b)[Math.floor(merged.length / 2)];
  return {
    name,
    runs: lines.length,
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    usd: sum("usd"),
    runner_minutes: sum("runner_minutes"),
    tasks: tasks.length,
    merged: merged.length,
    first_pass_rate: mean((task) => Number(task.returns === 0)),
    rounds: mean((task) => task.returns),
    minutes_to_merge: median === undefined ? null : round(median / MINUTE),
  };
}
