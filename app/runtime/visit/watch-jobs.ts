import { MINUTE } from "../../clock.ts";
import type { Progress } from "../../engine/decide.ts";
import type { RunFailure } from "../../engine/run.ts";
import type { RepoApi } from "../../github/app.ts";
import { isRefusal } from "../../github/errors.ts";
import { cancelWorkflowRun, findWorkflowRun, readRunErrors, readWorkflowRun } from "../../github/workflow-runs.ts";
import { nextInLine } from "../../store/admission.ts";
import { cutWaitShort, endJob, type Job, liveJobs, retireJobs, updateJob } from "../../store/jobs.ts";
import { runsOfJob } from "../../store/runs.ts";
import type { Visit } from "./context.ts";
import { isAtLastStep } from "./observe.ts";

/** After this much silence, GitHub is asked whether the job is still there. */
const LOOK_AFTER_MS = 2 * MINUTE;
/** A job or a check that has not started by now is waiting for a runner. */
export const RUNNER_WAIT_MS = MINUTE;
const PERSON_WAIT_MS = 2 * MINUTE;
const START_MINUTES = 30;
const SILENT_MINUTES = 10;

/** Ends the task's jobs that died, never started, went silent, or are no longer wanted. */
export async function watchJobs(visit: Visit): Promise<void> {
  const { db, task, lease, clock } = visit;
  for (const job of await liveJobs(db, task.id)) {
    const now = visit.uptime.now();
    if (job.state === "waiting") {
      if (job.reported_over || now > (job.expires_at ?? 0)) await retireJobs(db, { id: job.id, now: clock.now() });
      continue;
    }
    // Waiting jobs may be holding the very runners that this one needs.
    if (job.state === "dispatched" && now - job.heard_at >= RUNNER_WAIT_MS) {
      await retireJobs(db, { repo_id: job.repo_id, now: clock.now() });
    }
    const overdue = (await passedOver(visit, job, now)) ?? overdueBecause(job, now);
    const mustEnd = overdue !== undefined || job.state === "cancelling";
    if (!mustEnd && !job.reported_over && now - job.heard_at < LOOK_AFTER_MS) continue;

    const { ended, url } = await askGitHub(visit.api, job, { cancel: mustEnd });
    if (!mustEnd && !ended) continue;
    await lease.write(async (trx) => {
      if (url) await updateJob(trx, { id: job.id }, { url });
      await endJob(trx, { id: job.id, failure: ended ?? overdue, now: clock.now() });
    });
    // The visit may get no further, and other repositories may be waiting for this worker.
    const everywhere = visit.settings.caps?.workers;
    if (everywhere) await visit.wake(await nextInLine(db, { task, workers: 0, everywhere }));
  }
}

/** How the job's workflow run ended, if it has. One that is still under way is cancelled if so asked. */
async function askGitHub(
  api: RepoApi,
  job: Job,
  { cancel }: { cancel: boolean },
): Promise<{ ended?: RunFailure; url?: string }> {
  try {
    const id = job.workflow_run_id ?? (await findWorkflowRun(api, job))?.id;
    if (!id) return {};
    const { conclusion, url } = await readWorkflowRun(api, id);
    if (conclusion) return { ended: endedAs(conclusion, await readRunErrors(api, id)), url };
    if (cancel) await cancelWorkflowRun(api, id);
    return { url };
  } catch (error) {
    // Where the App is suspended or the repository archived, GitHub may never tell, and the job's own time decides.
    if (isRefusal(error)) return {};
    throw error;
  }
}

/** A job that one of the team's own runners has not taken in time, where the config lets the default take over. */
async function passedOver({ db }: Visit, job: Job, now: number): Promise<RunFailure | undefined> {
  const runner = job.state === "dispatched" ? (await runsOfJob(db, job.id))[0]?.request.runner : undefined;
  if (!runner?.fallbackMinutes || now - job.heard_at < runner.fallbackMinutes * MINUTE) return undefined;
  return { kind: "no-runner", message: `No runner labelled ${runner.label} took the job in time.` };
}

function overdueBecause(job: Job, now: number): RunFailure | undefined {
  const silence = now - job.heard_at;
  const crash = (message: string): RunFailure => ({ kind: "crash", message });
  if (job.state !== "claimed") {
    const remedy = "Check that a runner is free, and that it can reach the App's address in the workflow file.";
    return silence > START_MINUTES * MINUTE
      ? crash(`The job did not start in ${START_MINUTES} minutes. ${remedy}`)
      : undefined;
  }
  if (silence > SILENT_MINUTES * MINUTE) return crash(`The job was silent for ${SILENT_MINUTES} minutes.`);
  return now > (job.expires_at ?? now) ? crash("The job ran past `limits.run_minutes`.") : undefined;
}

function endedAs(conclusion: string, errors: string): RunFailure {
  if (conclusion !== "startup_failure") {
    return { kind: "crash", message: `The job ended (${conclusion}) without reporting a result.\n${errors}`.trim() };
  }
  const message =
    "GitHub could not start the workflow. Check that .github/workflows/legion.yml grants `id-token: write` and `contents: read`, and that the workflow it calls exists and is allowed.";
  return { kind: "setup", message };
}

/** No run is to come once every gate has passed, and a person who does not answer at once may take days. */
export async function endNeedlessWaits({ db, task, clock, uptime }: Visit, verdict: Progress["verdict"]) {
  if (!(await liveJobs(db, task.id)).some((job) => job.state === "waiting")) return;
  if (isAtLastStep(task)) await retireJobs(db, { task_id: task.id, now: clock.now() });
  else if (verdict.kind === "escalate" || "needs" in verdict || task.blocked)
    await cutWaitShort(db, task.id, Math.ceil(uptime.now() + PERSON_WAIT_MS));
}

/** The task's waiting job leaves when its own CI has been queued for a while. Returns whether one is still waiting. */
export async function yieldToChecks(
  { db, api, task, clock, uptime }: Visit,
  head: string | undefined,
): Promise<boolean> {
  if (!(await liveJobs(db, task.id)).some((job) => job.state === "waiting")) return false;
  const waited = uptime.now() - (task.view.waiting?.since ?? uptime.now());
  if (!head || waited < RUNNER_WAIT_MS) return true;
  const { data } = await api.octokit.rest.checks.listForRef({ ...api.repo, ref: head, status: "queued" });
  if (data.total_count > 0) await retireJobs(db, { task_id: task.id, now: clock.now() });
  return data.total_count === 0;
}
