import type { IncomingMessage } from "node:http";
import { digest } from "../digest.ts";
import { HttpError, header } from "../http.ts";
import type { Job } from "../store/jobs.ts";
import { runsOfJob, type StoredRun } from "../store/runs.ts";
import type { Db } from "../store/schema.ts";

/** The job that a request comes from. */
export interface Caller {
  job: Job;
  runs: StoredRun[];
}

export function bearer(request: IncomingMessage): string {
  return header(request, "authorization").replace(/^Bearer /i, "");
}

/** Called before the body is read, so that a stranger cannot make the App hold a large one. */
export async function authenticate(db: Db, request: IncomingMessage): Promise<Caller> {
  const job = await db
    .selectFrom("jobs")
    .selectAll()
    .where("token_hash", "=", digest(bearer(request)))
    .executeTakeFirst();
  if (!job) throw new HttpError(401, "That is no job's token.");
  return { job, runs: await runsOfJob(db, job.id) };
}

export function runNamed({ runs }: Caller, id: string): StoredRun {
  const run = runs.find((candidate) => candidate.id === id);
  if (!run) throw new HttpError(403, "That run is not this job's.");
  return run;
}
