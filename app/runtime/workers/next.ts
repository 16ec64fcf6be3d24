import { once } from "node:events";
import type { Next } from "../../../action/protocol/messages.ts";
import { SECOND } from "../../clock.ts";
import { isActive } from "../../engine/run.ts";
import { findJob, type Job, retireJobs } from "../../store/jobs.ts";
import { runsOfJob } from "../../store/runs.ts";
import type { Services } from "../services.ts";
import { configOf } from "./heartbeat.ts";
import { gatherFor, startRun } from "./start-run.ts";

/** The request is held for this many looks at the store. News of the job brings a look forward. */
const LOOKS = 25;
const LOOK_EVERY_MS = 0.7 * SECOND;

/** Holds a waiting job's request until it has work, or should leave. */
export async function next(services: Services, { id, task_id }: Job, stopping: AbortSignal): Promise<Next> {
  for (let look = 0; look < LOOKS && !stopping.aborted; look++) {
    const done = new AbortController();
    const timer = setTimeout(() => done.abort(), LOOK_EVERY_MS);
    const rung = once(services.jobNews, String(task_id), { signal: done.signal }).catch(() => {});
    try {
      const answer = await workFor(services, id);
      if (answer) return answer;
      await rung;
    } finally {
      clearTimeout(timer);
      done.abort();
    }
  }
  return {};
}

async function workFor(services: Services, id: string): Promise<Next | undefined> {
  const { db, clock, uptime } = services;
  const job = await findJob(db, id);
  if (job?.state === "waiting") {
    if (uptime.now() > (job.expires_at ?? 0)) await retireJobs(db, { id, now: clock.now() });
    return undefined;
  }
  const run = job?.state === "claimed" ? (await runsOfJob(db, id)).find(isActive) : undefined;
  if (!job || !run) return { retire: "Its waiting time is up, its task has ended, or other work needs the runner." };
  const [config, gathered] = await Promise.all([configOf(services, job, run), gatherFor(services, run)]);
  const given = { run, config, gathered, providers: JSON.parse(job.providers ?? "[]") };
  const assignment = await db.transaction().execute((trx) => startRun({ ...services, db: trx }, given));
  return assignment ? { assignment } : undefined;
}
