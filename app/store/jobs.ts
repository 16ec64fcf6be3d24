import type { Selectable } from "kysely";
import type { RunFailure } from "../pipeline/run.ts";
import { endRun, runsOfJob } from "./runs.ts";
import type { Db, Tables } from "./schema.ts";

export type Job = Selectable<Tables["jobs"]>;

/** The states in which a job holds one of the repository's workers. */
export const LIVE_STATES = ["dispatching", "dispatched", "claimed", "cancelling"] as const;

export function findJob(db: Db, id: string): Promise<Job | undefined> {
  return db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirst();
}

export function liveJobs(db: Db, taskId: number): Promise<Job[]> {
  return db.selectFrom("jobs").selectAll().where("task_id", "=", taskId).where("state", "in", LIVE_STATES).execute();
}

/** Frees the job's worker. A run that it leaves unfinished fails with `failure`. */
export async function endJob(db: Db, { id, failure, now }: { id: string; failure?: RunFailure; now: number }) {
  if (failure) {
    for (const run of await runsOfJob(db, id))
      await endRun(db, { id: run.id, status: "failed", outcome: { failure }, now });
  }
  await db.updateTable("jobs").set({ state: "ended", ended_at: now }).where("id", "=", id).execute();
}
