import type { Selectable } from "kysely";
import { MINUTE } from "../clock.ts";
import type { RunFailure } from "../engine/run.ts";
import { endRun, runsOfJob } from "./runs.ts";
import type { Db, Tables } from "./schema.ts";
import { addSpend } from "./spend.ts";

export type Job = Selectable<Tables["jobs"]>;

/** The states in which a job holds one of the repository's workers. */
export const LIVE_STATES = ["dispatching", "dispatched", "claimed", "waiting", "cancelling"] as const;

export function findJob(db: Db, id: string): Promise<Job | undefined> {
  return db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirst();
}

export function liveJobs(db: Db, taskId: number): Promise<Job[]> {
  return db.selectFrom("jobs").selectAll().where("task_id", "=", taskId).where("state", "in", LIVE_STATES).execute();
}

/** Frees the job's worker. A run that it leaves unfinished fails with `failure`. */
export async function endJob(db: Db, { id, failure, now }: { id: string; failure?: RunFailure; now: number }) {
  for (const [index, run] of (await runsOfJob(db, id)).entries()) {
    // A run that a waiting job never took up is no attempt, and is simply asked for again.
    const tried = failure && (index === 0 || run.status === "running");
    await endRun(db, {
      id: run.id,
      now,
      ...(tried ? { status: "failed", outcome: { failure } } : { status: "cancelled" }),
    });
  }
  await billJob(db, id, now);
  await updateJob(db, { id }, { state: "ended", ended_at: now, billed_until: null });
}

/** Tells waiting jobs to leave, which they hear on their next request for work. */
export async function retireJobs(
  db: Db,
  { now, ...scope }: { now: number } & ({ task_id: number } | { repo_id: number } | { id: string }),
) {
  const waiting = db.selectFrom("jobs").select("id").where("state", "=", "waiting");
  for (const { id } of await waiting.where((row) => row.and(scope)).execute()) {
    if (await updateJob(db, { id, state: "waiting" }, { state: "ended" })) await endJob(db, { id, now });
  }
}

/** Has the task's waiting jobs leave by then, if they would have stayed longer. */
export async function cutWaitShort(db: Db, taskId: number, expires_at: number): Promise<void> {
  const waiting = db.updateTable("jobs").where("task_id", "=", taskId).where("state", "=", "waiting");
  await waiting.where("expires_at", ">", expires_at).set({ expires_at }).execute();
}

/** Counts the job's runner minutes so far. Those that it spends waiting go to its last run. */
export async function billJob(db: Db, id: string, now: number): Promise<void> {
  const job = await findJob(db, id);
  const run = await db
    .selectFrom("runs")
    .select("id")
    .where("job_id", "=", id)
    .orderBy("seq", "desc")
    .executeTakeFirst();
  if (!job?.billed_until || !run || now <= job.billed_until) return;
  const minutes = (now - job.billed_until) / MINUTE;
  await addSpend(db, { run_id: run.id, task_id: job.task_id, repo_id: job.repo_id, usd: 0, minutes, now });
  await updateJob(db, { id }, { billed_until: now });
}

export function jobWithToken(db: Db, tokenHash: string): Promise<Job | undefined> {
  return db.selectFrom("jobs").selectAll().where("token_hash", "=", tokenHash).executeTakeFirst();
}

export function liveJobsIn(db: Db, repoId: number): Promise<Job[]> {
  return db.selectFrom("jobs").selectAll().where("repo_id", "=", repoId).where("state", "in", LIVE_STATES).execute();
}

/** Returns whether there was a job like `where`. */
export async function updateJob(db: Db, where: Partial<Job> & { id: string }, changes: Partial<Job>): Promise<boolean> {
  const job = db.updateTable("jobs").where((row) => row.and(where));
  return (await job.set(changes).executeTakeFirstOrThrow()).numUpdatedRows > 0n;
}

/** False if it has ended, or was claimed with another token. */
export async function claimJob(db: Db, id: string, claim: Partial<Job> & { token_hash: string }): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("jobs")
    .set({ ...claim, state: "claimed" })
    .where("id", "=", id)
    .where("state", "in", ["dispatching", "dispatched", "claimed"])
    .where((row) => row.or([row("token_hash", "is", null), row("token_hash", "=", claim.token_hash)]))
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

/** Its job hears of it with the next heartbeat. */
export async function cancelRun(db: Db, id: string, now: number): Promise<void> {
  if (!(await endRun(db, { id, status: "cancelled", now }))) return;
  const job = db.selectFrom("runs").select("job_id").where("id", "=", id);
  await db.updateTable("jobs").set({ state: "cancelling" }).where("id", "in", job).execute();
}
