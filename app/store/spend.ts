import { sql } from "kysely";
import { MINUTE } from "../clock.ts";
import type { Db } from "./schema.ts";
import { loadTask, type Task, tasksOfIssue } from "./tasks.ts";

export interface Spent {
  /** On models. */
  usd: number;
  minutes: number;
}

/** One row for each run and minute, however often its worker reports. */
export async function addSpend(
  db: Db,
  given: Spent & { run_id: string; task_id: number; repo_id: number; now: number },
) {
  const { now, ...row } = given;
  if (row.usd <= 0 && row.minutes <= 0) return;
  await db
    .insertInto("spend")
    .values({ ...row, at: now - (now % MINUTE) })
    .onConflict((conflict) =>
      conflict
        .columns(["run_id", "at"])
        .doUpdateSet({ usd: sql`spend.usd + ${row.usd}`, minutes: sql`spend.minutes + ${row.minutes}` }),
    )
    .execute();
}

function totals(db: Db) {
  return db
    .selectFrom("spend")
    .select(({ fn }) => [fn.sum<number | null>("usd").as("usd"), fn.sum<number | null>("minutes").as("minutes")]);
}

function asSpent(row: { usd: number | null; minutes: number | null } | undefined): Spent {
  return { usd: Number(row?.usd ?? 0), minutes: Number(row?.minutes ?? 0) };
}

/** One answer for each of the times. Every visit asks, so the rows are read once. */
export async function spentSince(db: Db, repoId: number, times: number[]): Promise<Spent[]> {
  const sumOf = (column: keyof Spent, at: number) =>
    db.fn
      .sum<number | null>(column)
      .filterWhere("at", ">", (times[at] ?? 0) - MINUTE)
      .as(`${column}${at}`);
  const row = await db
    .selectFrom("spend")
    .select(times.flatMap((_time, at) => [sumOf("usd", at), sumOf("minutes", at)]))
    .where("repo_id", "=", repoId)
    .where("at", ">", Math.min(...times) - MINUTE)
    .executeTakeFirstOrThrow();
  return times.map((_time, at) => ({ usd: Number(row[`usd${at}`] ?? 0), minutes: Number(row[`minutes${at}`] ?? 0) }));
}

/** The issue at the top of the task's graph: every time it was started, and all of their children. */
export async function wholeIssue(db: Db, task: Task): Promise<{ roots: number[]; all: number[] }> {
  const root = task.root_id ? await loadTask(db, task.root_id) : task;
  const roots = (await tasksOfIssue(db, root).select("id").execute()).map(({ id }) => id);
  const children = await db.selectFrom("tasks").select("id").where("root_id", "in", roots).execute();
  return { roots, all: [...roots, ...children.map(({ id }) => id)] };
}

/** The tasks that a goal was split into, and theirs. */
async function descendantsOf(db: Db, taskId: number): Promise<number[]> {
  const found: number[] = [];
  for (let parents = [taskId]; parents.length > 0; found.push(...parents))
    parents = (await db.selectFrom("tasks").select("id").where("parent_id", "in", parents).execute()).map(
      ({ id }) => id,
    );
  return found;
}

/** What the tasks that a goal was split into have spent on models. */
export async function spentByParts(db: Db, taskId: number): Promise<number> {
  const parts = await descendantsOf(db, taskId);
  return parts.length > 0 ? (await spentOn(db, parts)).usd : 0;
}

export async function spentOn(db: Db, taskIds: number[]): Promise<Spent> {
  return asSpent(await totals(db).where("task_id", "in", taskIds).executeTakeFirst());
}

/** What `/legion budget` last gave any of these tasks. */
export async function raisedBudget(db: Db, ids: number[]): Promise<number | undefined> {
  const raised = db.selectFrom("tasks").select("budget_usd").where("id", "in", ids).where("budget_usd", "is not", null);
  return (await raised.orderBy("id", "desc").executeTakeFirst())?.budget_usd ?? undefined;
}

/** What a finished run of a model has cost in this repository of late. */
export async function costOfRun(db: Db, repoId: number): Promise<number | undefined> {
  const recent = await db
    .selectFrom("runs")
    .select("cost_usd")
    .where((row) => row.and({ repo_id: repoId, status: "succeeded" }))
    .where("cost_usd", ">", 0)
    .orderBy("seq", "desc")
    .limit(50)
    .execute();
  return recent.length > 0 ? recent.reduce((sum, { cost_usd }) => sum + cost_usd, 0) / recent.length : undefined;
}

/** What each open task has spent that comes before this one: those that have a change, and the older ones. */
export async function spentByTasksAhead(db: Db, task: Task): Promise<number[]> {
  const ahead = await db
    .selectFrom("tasks")
    .select(({ selectFrom }) => [
      "view",
      selectFrom("spend")
        .select(({ fn }) => fn.sum<number | null>("usd").as("usd"))
        .whereRef("spend.task_id", "=", "tasks.id")
        .as("usd"),
    ])
    .where((row) => row.and({ repo_id: task.repo_id, state: "open", blocked: 0 }))
    .where("id", "not in", [task.id, task.parent_id ?? 0])
    .where((row) => row.or([row("id", "<", task.id), row("head_sha", "is not", null)]))
    .execute();
  // A person may never answer, so nothing is kept for a task that waits for one.
  const atWork = ahead.filter(({ view }) => !(JSON.parse(view) as Task["view"]).standing?.needs);
  return atWork.map(({ usd }) => Number(usd ?? 0));
}
