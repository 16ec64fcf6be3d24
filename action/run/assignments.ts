import { appendFile } from "node:fs/promises";
import { postPatiently, routeOf } from "../app-client.ts";
import { messageOf } from "../failure.ts";
import type { Assignment } from "../protocol/assignment.ts";
import type { Report } from "../protocol/messages.ts";
import type { ClaimedJob } from "./context.ts";
import { JobState } from "./job-state.ts";
import { renderSummary } from "./summary.ts";
import { supervise } from "./supervise.ts";
import { nextAssignment } from "./waiting.ts";

const REPORT_TIMEOUT_MS = 180_000;
/** GitHub kills a cancelled step ten seconds after the first signal. */
const LAST_WORD_MS = 5000;

/** Carries out an assignment, and each that follows it, until the job retires. Throws if a run failed. */
export async function workThrough(job: ClaimedJob, first: Assignment): Promise<void> {
  const kept = await JobState.open(job.inputs.temp);
  try {
    let assignment: Assignment | undefined = first;
    while (assignment) {
      const { issue, agent, role, checkout } = assignment;
      job.log.line(`${issue.key}: ${agent?.name ?? "Legion"} is the ${role} at ${checkout.sha}.`);
      const report = await supervise(job, kept, assignment);
      if (report) await handIn(job, assignment, report);
      else job.log.line("The App cancelled this run.");
      assignment = report?.will_wait ? await nextAssignment(job, assignment.idle_seconds) : undefined;
    }
  } finally {
    await kept.close();
  }
}

async function handIn(job: ClaimedJob, assignment: Assignment, report: Report): Promise<void> {
  const { inputs, log, secrets } = job;
  // Comments that had to be shortened link here for the whole.
  if (report.outcome === "finished")
    await log.group("The result", async () => log.line(JSON.stringify(report.result, null, 2)));
  else log.error(report.failure.message);
  if (inputs.summaryFile) {
    const summary = secrets.redact(renderSummary({ assignment, report, repositoryUrl: inputs.repositoryUrl }));
    await appendFile(inputs.summaryFile, summary).catch((error) =>
      log.line(`No summary was written: ${messageOf(error)}`),
    );
  }
  await deliver(job, report);
  if (report.outcome === "failed") throw new Error(`The run failed (${report.failure.kind}), and the App was told.`);
  log.line(`The App has the result. Files changed: ${report.changes.length}.`);
}

async function deliver({ app, log, interrupted }: ClaimedJob, body: Report): Promise<void> {
  const patience = new AbortController();
  const hurry = () => setTimeout(() => patience.abort(), LAST_WORD_MS).unref();
  if (interrupted.aborted) hurry();
  else interrupted.addEventListener("abort", hurry);
  await postPatiently({ ...routeOf(app, "report"), body, timeoutMs: REPORT_TIMEOUT_MS, signal: patience.signal }, log);
  interrupted.removeEventListener("abort", hurry);
}
