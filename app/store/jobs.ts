import type { Selectable } from "kysely";
import { MINUTE } from "../clock.ts";
import type { RunFailure } from "../engine/run.ts";
import { endRun, runsOfJob } from "./runs.ts";
import type { Db, Tables } from "./schema.ts";
import { addSpend } from "./spend.ts";

export type Job = Selectable<Tables["jobs"]>;

/** The states in which a job holds one of the repository's workers. */
export const LIVE_STATES = ["dispatching", "dispatched", "claimed", "waiting", "cancelling"] as const;

/** The one role whose job waits for its next assignment. */
export const WAITING_ROLE = "implementer";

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
  await db
    .updateTable("jobs")
    .set({ state: "ended", ended_at: now, billed_until: null })
    .where("id", "=", id)
    .execute();
}

/** Tells waiting jobs to leave, which they hear on their next request for work. */
export async function retireJobs(
  db: Db,
  { now, ...scope }: { now: number } & ({ task_id: number } | { repo_id: number } | { id: string }),
) {
  const waiting = db.selectFrom("jobs").select("id").where("state", "=", "waiting");
  for (const { id } of await waiting.where((row) => row.and(scope)).execute()) {
    const { numUpdatedRows } = await db
      .updateTable("jobs")
      .set({ state: "ended" })
      .where("id", "=", id)
      .where("state", "=", "waiting")
      .executeTakeFirstOrThrow();
    if (numUpdatedRows > 0n) await endJob(db, { id, now });
  }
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
  await db.updateTable("jobs").set({ billed_until: now }).where("id", "=", id).execute();
}
