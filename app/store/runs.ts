import type { Selectable } from "kysely";
import type { Assignment } from "../../action/protocol/assignment.ts";
import type { FileChange } from "../../action/protocol/messages.ts";
import { ACTIVE_STATUSES, type Run, type RunStatus } from "../engine/run.ts";
import type { Db, Tables } from "./schema.ts";

/** Fixed when the run is asked for, so that the worker gets the text that the decision saw. */
export type RunSpec = Pick<Run, "step" | "request" | "epoch" | "sha" | "trustedSha"> & { issue: Assignment["issue"] };

export type RunOutcome = Partial<Pick<Run, "result" | "escalation" | "failure" | "changedFiles" | "relief" | "notes">>;

export type StoredRun = Run & RunSpec & { taskId: number; jobId: string | undefined; told: string[] };

function runsWithJobs(db: Db) {
  return db.selectFrom("runs").leftJoin("jobs", "jobs.id", "runs.job_id").selectAll("runs").select("jobs.url");
}

function toRun(row: Selectable<Tables["runs"]> & { url: string | null }): StoredRun {
  // The agent's column also holds which of its models had no price.
  const { estimated, ...agent } = JSON.parse(row.agent ?? "{}");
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
    ...JSON.parse(row.outcome ?? "{}"),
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
  const { numUpdatedRows } = await db
    .updateTable("runs")
    .set({ status, outcome: JSON.stringify(outcome ?? {}), assignment: null, ended_at: now })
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
