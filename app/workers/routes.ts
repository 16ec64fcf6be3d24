import type { IncomingMessage } from "node:http";
import { LIMITS } from "../../action/protocol/limits.ts";
import { Claim, Heartbeat, type HeartbeatReply, Report, ROUTES, type Usage } from "../../action/protocol/messages.ts";
import { digest } from "../digest.ts";
import { readFile } from "../github/repository.ts";
import { isActive } from "../pipeline/run.ts";
import type { Services } from "../services.ts";
import { endJob, type Job } from "../store/jobs.ts";
import { repositoryOf } from "../store/repositories.ts";
import { endRun, runsOfJob, type StoredRun } from "../store/runs.ts";
import type { Db } from "../store/schema.ts";
import { HttpError, header, type Route, readJson } from "../web/http.ts";
import { claim } from "./claim.ts";
import { tokenVerifier } from "./identity.ts";
import { failed, type Judged, judgeReport } from "./outcome.ts";

export function workerRoutes(services: Services): Record<string, Route> {
  const verify = tokenVerifier(services.settings.github.oidcIssuer, services.clock);
  return {
    [`POST ${ROUTES.claim}`]: async (request) =>
      claim(services, { oidcToken: bearer(request), verify, ...(await readJson(request, Claim)) }),
    [`POST ${ROUTES.heartbeat}`]: (request) => heartbeat(services, request),
    [`POST ${ROUTES.report}`]: (request) => report(services, request),
  };
}

function bearer(request: IncomingMessage): string {
  return header(request, "authorization").replace(/^Bearer /i, "");
}

/** Called before the body is read, so that a stranger cannot make the App hold a large one. */
async function authenticate({ db }: Services, request: IncomingMessage): Promise<{ job: Job; runs: StoredRun[] }> {
  const job = await db
    .selectFrom("jobs")
    .selectAll()
    .where("token_hash", "=", digest(bearer(request)))
    .executeTakeFirst();
  if (!job) throw new HttpError(401, "That is no job's token.");
  return { job, runs: await runsOfJob(db, job.id) };
}

function runNamed(runs: StoredRun[], id: string): StoredRun {
  const run = runs.find((candidate) => candidate.id === id);
  if (!run) throw new HttpError(403, "That run is not this job's.");
  return run;
}

/** Totals only go up, whatever order they arrive in. */
async function saveUsage(db: Db, run: StoredRun, usage: Usage): Promise<void> {
  await db.updateTable("runs").set(usage).where("id", "=", run.id).where("cost_usd", "<=", usage.cost_usd).execute();
}

async function heartbeat(services: Services, request: IncomingMessage): Promise<HeartbeatReply> {
  const { db, uptime } = services;
  const { job, runs } = await authenticate(services, request);
  const beat = await readJson(request, Heartbeat);
  const run = runNamed(runs, beat.run);
  await saveUsage(db, run, beat.usage);
  await db.updateTable("jobs").set({ heard_at: uptime.now() }).where("id", "=", job.id).execute();
  return { cancel: !isActive(run), steering: [] };
}

async function report(services: Services, request: IncomingMessage): Promise<{ ok: true }> {
  const { job, runs } = await authenticate(services, request);
  const sent = await readJson(request, Report, LIMITS.reportBytes).catch(async (error) => {
    const run = runs.find(isActive);
    if (run && error instanceof HttpError) {
      await finish(services, {
        job,
        run,
        judged: failed("result", `The worker's report is not valid: ${error.message}`),
      });
    }
    throw error;
  });
  const run = runNamed(runs, sent.run);
  await saveUsage(services.db, run, sent.usage);
  if (run.status === "cancelled" || run.failure?.kind === "crash")
    throw new HttpError(409, "The run has been superseded.");
  if (!isActive(run)) return { ok: true };

  const previous = async (path: string) =>
    readFile(await services.github.repo(await repositoryOf(services.db, job)), path, run.sha);
  await finish(services, { job, run, judged: await judgeReport(sent, { request: run.request, previous }) });
  return { ok: true };
}

async function finish(
  { db, clock, wake }: Services,
  { job, run, judged }: { job: Job; run: StoredRun; judged: Judged },
) {
  const now = clock.now();
  await db.transaction().execute(async (trx) => {
    if (!(await endRun(trx, { id: run.id, ...judged, now }))) return;
    const files = JSON.stringify(judged.changes);
    if (judged.changes.length > 0)
      await trx.insertInto("changes").values({ run_id: run.id, task_id: job.task_id, files }).execute();
    await endJob(trx, { id: job.id, now });
  });
  await wake([job.task_id]);
}
