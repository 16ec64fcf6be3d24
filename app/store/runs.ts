import type { Insertable, Selectable, Updateable } from "kysely";
import type { Assignment } from "../../action/protocol/assignment.ts";
import type { FileChange } from "../../action/protocol/messages.ts";
import { ACTIVE_STATUSES, type Run, type RunStatus } from "../engine/run.ts";
import type { Db, Tables } from "./schema.ts";

/** Fixed when the run is asked for, so that the worker gets the text that the decision saw. */
export type RunSpec = Pick<Run, "step" | "request" | "epoch" | "sha" | "trustedSha"> & {
  issue: Assignment["issue"];
  /** The tip of the task's base, where that is not the default branch. */
  baseSha?: string;
};

export type RunOutcome = Partial<
  Pick<Run, "result" | "escalation" | "failure" | "changedFiles" | "takenOverBy" | "notes" | "forPerson" | "confined">
>;

export type StoredRun = Run & RunSpec & { taskId: number; jobId: string | undefined; told: string[] };

function runsWithJobs(db: Db) {
  return db.selectFrom("runs").leftJoin("jobs", "jobs.id", "runs.job_id").selectAll("runs").select("jobs.url");
}

function toRun(row: Selectable<Tables["runs"]> & { url: string | null }): StoredRun {
  // The agent's column also holds which of its models had no price.
  const { estimated, ...agent } = JSON.parse(row.agent ?? "{}");
  const { relief: takenOverBy, ...outcome } = JSON.parse(row.outcome ?? "{}");
  return {
    id: row.id,
    taskId: row.task_id,
    jobId: row.job_id ?? undefined,
    status: row.status,
    agent: row.agent ? agent : undefined,
    estimated,
    costUsd: row.cost_usd,
    url: row.url ?? undefined,
    told: JSON.parse(row.told ?? "[]"),
    changedFiles: 0,
    ...JSON.parse(row.spec),
    ...outcome,
    takenOverBy,
  };
}

export async function loadRuns(db: Db, taskId: number): Promise<StoredRun[]> {
  return (await runsWithJobs(db).where("runs.task_id", "=", taskId).orderBy("seq").execute()).map(toRun);
}

export async function runsOfJob(db: Db, jobId: string): Promise<StoredRun[]> {
  return (await runsWithJobs(db).where("job_id", "=", jobId).orderBy("seq").execute()).map(toRun);
}

/** Returns false when the run had already ended. */
export async function endRun(
  db: Db,
  { id, status, outcome, now }: { id: string; status: RunStatus; outcome?: RunOutcome; now: number },
): Promise<boolean> {
  const { takenOverBy: relief, ...rest } = outcome ?? {};
  const { numUpdatedRows } = await db
    .updateTable("runs")
    .set({ status, outcome: JSON.stringify({ ...rest, relief }), assignment: null, ended_at: now })
    .where("id", "=", id)
    .where("status", "in", ACTIVE_STATUSES)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

export async function loadChanges(db: Db, runId: string): Promise<FileChange[]> {
  const row = await db.selectFrom("changes").select("files").where("run_id", "=", runId).executeTakeFirstOrThrow();
  return JSON.parse(row.files);
}

/** Undefined before the run starts, and once it has ended. */
export async function loadAssignment(db: Db, runId: string): Promise<Assignment | undefined> {
  const row = await db.selectFrom("runs").select("assignment").where("id", "=", runId).executeTakeFirst();
  return row?.assignment ? JSON.parse(row.assignment) : undefined;
}

export async function addRuns(db: Db, rows: Insertable<Tables["runs"]>[]): Promise<void> {
  await db.insertInto("runs").values(rows).execute();
}

export async function updateRun(db: Db, id: string, changes: Updateable<Tables["runs"]>): Promise<void> {
  await db.updateTable("runs").set(changes).where("id", "=", id).execute();
}

export function progressOf(db: Db, id: string) {
  return db.selectFrom("runs").select(["cost_usd", "told", "agent"]).where("id", "=", id).executeTakeFirstOrThrow();
}

export async function saveChanges(db: Db, { id, taskId }: StoredRun, changes: FileChange[]): Promise<void> {
  await db
    .insertInto("changes")
    .values({ run_id: id, task_id: taskId, files: JSON.stringify(changes) })
    .execute();
}

export async function dropChanges(db: Db, taskId: number): Promise<void> {
  await db.deleteFrom("changes").where("task_id", "=", taskId).execute();
}
