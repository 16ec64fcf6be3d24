import { MINUTE } from "../clock.ts";
import { cancelWorkflowRun, findWorkflowRun, readWorkflowRun } from "../github/workflow-runs.ts";
import type { RunFailure } from "../pipeline/run.ts";
import type { Pass } from "../reconciler/pass.ts";
import { endJob, type Job, liveJobs } from "../store/jobs.ts";

/** After this much silence, GitHub is asked whether the job is still there. */
export const LOOK_AFTER_MS = 2 * MINUTE;
const START_MINUTES = 30;
const SILENT_MINUTES = 10;

/** Ends the task's jobs that died, never started, went silent, or are no longer wanted. */
export async function watchJobs(pass: Pass): Promise<void> {
  for (const job of await liveJobs(pass.db, pass.task.id)) {
    const now = pass.uptime.now();
    const overdue = overdueBecause(job, now);
    const unwanted = job.state === "cancelling";
    if (!unwanted && !overdue && !job.reported_over && now - job.heard_at < LOOK_AFTER_MS) continue;

    const id = job.workflow_run_id ?? (await findWorkflowRun(pass.api, job))?.id;
    const { conclusion, url } = id ? await readWorkflowRun(pass.api, id) : {};
    if (!unwanted && !overdue && !conclusion) continue;
    if (id && !conclusion) await cancelWorkflowRun(pass.api, id);
    const failure: RunFailure = conclusion ? endedAs(conclusion) : { kind: "crash", message: overdue ?? "" };
    await pass.lease.write(async (trx) => {
      if (url) await trx.updateTable("jobs").set({ url }).where("id", "=", job.id).execute();
      await endJob(trx, { id: job.id, failure, now: pass.clock.now() });
    });
  }
}

function overdueBecause(job: Job, now: number): string | undefined {
  const silence = now - job.heard_at;
  if (job.state !== "claimed") {
    const remedy = "Check that a runner is free, and that it can reach the App's address in the workflow file.";
    return silence > START_MINUTES * MINUTE
      ? `The job did not start in ${START_MINUTES} minutes. ${remedy}`
      : undefined;
  }
  if (silence > SILENT_MINUTES * MINUTE) return `The job was silent for ${SILENT_MINUTES} minutes.`;
  return now > (job.expires_at ?? now) ? "The job ran past `limits.run_minutes`." : undefined;
}

function endedAs(conclusion: string): RunFailure {
  if (conclusion !== "startup_failure") {
    return { kind: "crash", message: `The job ended (${conclusion}) without reporting a result.` };
  }
  const message =
    "GitHub could not start the workflow. Check that .github/workflows/legion.yml grants `id-token: write` and `contents: read`, and that the workflow it calls exists and is allowed.";
  return { kind: "setup", message };
}
