import type { Db } from "../../store/schema.ts";
import { listSwitches, type Switch } from "../../store/switches.ts";
import { type Task, toTask } from "../../store/tasks.ts";
import type { VisibleRepo } from "../auth/viewers.ts";

export type Repos = Map<number, VisibleRepo>;

export interface ShownTask extends Task {
  repo: VisibleRepo;
  key: string;
  title: string;
  costUsd: number;
  /** When its standing last changed. */
  changedAt: number;
  /** The switch that holds it, if it is open. */
  held: Switch | undefined;
}

/** For an `in` clause, which may not be empty. */
export const idsOf = (repos: Repos): number[] => [-1, ...repos.keys()];

export function tasksIn(db: Db, repos: Repos) {
  return db.selectFrom("tasks").where("tasks.repo_id", "in", idsOf(repos));
}

/** The one way in which a page gets tasks: `narrow` can only choose among those of `repos`. */
export async function readTasks(
  db: Db,
  repos: Repos,
  narrow: (tasks: ReturnType<typeof tasksIn>) => ReturnType<typeof tasksIn>,
): Promise<ShownTask[]> {
  const rows = await narrow(tasksIn(db, repos))
    .selectAll()
    .select(({ selectFrom }) => [
      selectFrom("runs")
        .select(({ fn }) => fn.sum("cost_usd").as("sum"))
        .whereRef("runs.task_id", "=", "tasks.id")
        .as("cost"),
      selectFrom("journal")
        .select(({ fn }) => fn.max("journal.at").as("max"))
        .whereRef("journal.task_id", "=", "tasks.id")
        .as("changed"),
    ])
    .execute();
  const switches = (await listSwitches(db)).toSorted((one, other) => one.state.localeCompare(other.state));
  return rows.flatMap(({ cost, changed, ...row }) => {
    const task = toTask(row);
    const repo = repos.get(task.repo_id);
    if (!repo) return [];
    const scopes = ["all", `repo:${repo.id}`, ...[task.id, task.parent_id, task.root_id].map((id) => `task:${id}`)];
    return {
      ...task,
      repo,
      key: task.view.issue?.key ?? (task.service === "github" ? `#${task.issue_ref}` : ""),
      title: task.view.issue?.title || "A new task",
      costUsd: Number(cost ?? 0),
      changedAt: Number(changed ?? task.created_at),
      held: task.state === "open" ? switches.find(({ scope }) => scopes.includes(scope)) : undefined,
    };
  });
}

export async function readTask(db: Db, repos: Repos, id: string): Promise<ShownTask | undefined> {
  if (!/^\d{1,9}$/.test(id)) return undefined;
  return (await readTasks(db, repos, (tasks) => tasks.where("id", "=", Number(id))))[0];
}

/** The switches over all of Legion and over these repositories, by scope. */
export async function readSwitches(db: Db, repos: Repos): Promise<Map<string, Switch>> {
  const scopes = new Set(["all", ...Array.from(repos.keys(), (id) => `repo:${id}`)]);
  return new Map((await listSwitches(db)).flatMap((one) => (scopes.has(one.scope) ? [[one.scope, one]] : [])));
}
