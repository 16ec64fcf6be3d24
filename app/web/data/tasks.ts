import { sql } from "kysely";
import type { Db } from "../../store/schema.ts";
import { listSwitches, type Switch, scopesOf } from "../../store/switches.ts";
import { type Standing, type Task, toTask, verdictShown } from "../../store/tasks.ts";
import type { VisibleRepo } from "../auth/viewers.ts";

export type Repos = Map<number, VisibleRepo>;

export interface ShownTask extends Task {
  repo: VisibleRepo;
  key: string;
  title: string;
  /** What its issue says. */
  standing: Standing | undefined;
  /** Where the work itself stands, which differs while a switch holds it. */
  work: Standing | undefined;
  /** When it came to stand there. */
  changedAt: number;
  /** The switch that holds it, if it is open. */
  held: Switch | undefined;
}

export const ENDED = ["merged", "finished", "cancelled"] as const;

/** For an `in` clause, which may not be empty. */
export const idsOf = (repos: Repos): number[] => [-1, ...repos.keys()];

export function tasksIn(db: Db, repos: Repos) {
  return db.selectFrom("tasks").where("tasks.repo_id", "in", idsOf(repos));
}

/** These facts outlast retention: the task's merge was reverted, or the task is itself a revert. */
export const hasFact = (key: "reverted" | "undoes") =>
  sql<boolean>`exists (select 1 from ledger where ledger.task_id = tasks.id and ledger.key = ${sql.lit(key)})`;

/** The one way in which a page gets tasks: `narrow` can only choose among those of `repos`. */
export async function readTasks(
  db: Db,
  repos: Repos,
  narrow: (tasks: ReturnType<typeof tasksIn>) => ReturnType<typeof tasksIn>,
): Promise<ShownTask[]> {
  const rows = await narrow(tasksIn(db, repos))
    .selectAll()
    .select(({ selectFrom }) =>
      selectFrom("journal")
        .select("at")
        .whereRef("task_id", "=", "tasks.id")
        .orderBy("journal.id", "desc")
        .limit(1)
        .as("journalled"),
    )
    .execute();
  const switches = (await listSwitches(db)).toSorted((one, other) => one.state.localeCompare(other.state));
  return rows.flatMap((row) => {
    const task = toTask(row);
    const { view } = task;
    const repo = repos.get(task.repo_id);
    if (!repo) return [];
    const held = task.state === "open" ? switches.find(({ scope }) => scopesOf(task).includes(scope)) : undefined;
    const shown = verdictShown(view);
    const work = shown?.heldBy ? view.beforeHold : shown;
    return Object.assign(task, {
      ...{ repo, held, work },
      key: view.issue?.key ?? (task.service === "github" ? `#${task.issue_ref}` : ""),
      title: view.issue?.title || "A new task",
      // Once it is resumed, the pause is no longer true, though the task has yet to be visited.
      standing: held ? shown : work,
      changedAt: view.stuck?.at ?? view.since?.at ?? row.journalled ?? task.created_at,
    });
  });
}

/** In the order of `ids`. */
export async function readByIds(db: Db, repos: Repos, ids: number[]): Promise<ShownTask[]> {
  const tasks = await readTasks(db, repos, (all) => all.where("id", "in", [-1, ...ids]));
  return ids.flatMap((id) => tasks.find((task) => task.id === id) ?? []);
}

export async function readTask(db: Db, repos: Repos, id: string): Promise<ShownTask | undefined> {
  return /^\d{1,9}$/.test(id) ? (await readByIds(db, repos, [Number(id)]))[0] : undefined;
}

/** The switches over all of Legion and over these repositories, by scope. */
export async function readSwitches(db: Db, repos: Repos): Promise<Map<string, Switch>> {
  const scopes = new Set(["all", ...Array.from(repos.keys(), (id) => `repo:${id}`)]);
  return new Map((await listSwitches(db)).flatMap((one) => (scopes.has(one.scope) ? [[one.scope, one]] : [])));
}
