import { LIMITS } from "../../../action/protocol/limits.ts";
import { Report } from "../../../action/protocol/messages.ts";
import { SECOND } from "../../clock.ts";
import { isActive } from "../../engine/run.ts";
import { readFile } from "../../github/repository.ts";
import { differingFrom } from "../../github/trees.ts";
import { endJob, type Job, updateJob } from "../../store/jobs.ts";
import { repositoryOf } from "../../store/repositories.ts";
import { endRun, loadAssignment, type StoredRun, saveChanges } from "../../store/runs.ts";
import { loadTask } from "../../store/tasks.ts";
import { slowDown } from "../governor.ts";
import { type Call, HttpError, readJson } from "../http.ts";
import type { Services } from "../services.ts";
import { type Caller, runNamed } from "./caller.ts";
import { configOf, governSpending, saveProgress } from "./heartbeat.ts";
import { failed, type Judged, judgeReport } from "./outcome.ts";

export async function report(services: Services, caller: Caller, request: Call): Promise<{ ok: true }> {
  const { db, github } = services;
  const { job } = caller;
  const sent = await readJson(request, Report, LIMITS.reportBytes).catch(async (error) => {
    const run = caller.runs.find(isActive);
    if (run && error instanceof HttpError) {
      await finish(services, {
        job,
        run,
        judged: failed("result", `The worker's report is not valid: ${error.message}`),
      });
    }
    throw error;
  });
  const run = runNamed(caller, sent.run);
  await saveProgress(services, caller, sent);
  if (run.status === "cancelled" || run.failure?.kind === "crash")
    throw new HttpError(409, "The run has been superseded.");
  const assignment = await loadAssignment(db, run.id);
  if (!assignment) return { ok: true };

  const api = async () => github.repo(await repositoryOf(db, job));
  const previous = async (path: string) => readFile(await api(), path, run.sha);
  const { setAside } = services.features.find((feature) => feature.setAside) ?? {};
  const judged = await judgeReport(sent, {
    request: run.request,
    previous,
    setAside: setAside && ((changes) => setAside(changes, previous)),
    ownPart: async (changes) => differingFrom(await api(), run.request.merge ?? run.sha, changes),
  });
  const governed = { task: await loadTask(db, job.task_id), config: await configOf(services, job, run) };
  if (judged.outcome.failure?.kind === "rate-limit") await slowDown(services, { ...governed, by: "provider" });
  else if (sent.usage.cost_usd > 0) await governSpending(services, { ...governed, run });
  judged.outcome.confined = sent.confined;
  if (sent.stepped_up) judged.outcome.takenOverBy = assignment.helpers.stronger;
  await finish(services, { job, run, judged, idleSeconds: sent.will_wait ? assignment.idle_seconds : 0 });
  return { ok: true };
}

async function finish(
  { db, clock, uptime, wake, features }: Services,
  { job, run, judged, idleSeconds }: { job: Job; run: StoredRun; judged: Judged; idleSeconds?: number },
): Promise<void> {
  const now = clock.now();
  if (judged.outcome.failure) judged.outcome.failure.at = uptime.now();
  await db.transaction().execute(async (trx) => {
    if (!(await endRun(trx, { id: run.id, ...judged, now }))) return;
    const ended = { repo_id: job.repo_id, task_id: job.task_id, result: judged.outcome.result, now };
    for (const feature of features) await feature.onResult?.(trx, ended);
    if (judged.changes.length > 0) await saveChanges(trx, run, judged.changes);
    if (!idleSeconds) return endJob(trx, { id: job.id, now });
    const expires_at = Math.ceil(uptime.now() + idleSeconds * SECOND);
    await updateJob(trx, { id: job.id }, { state: "waiting", tainted: 1, expires_at });
  });
  await wake([job.task_id]);
}
