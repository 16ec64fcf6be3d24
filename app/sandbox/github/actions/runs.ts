import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../../errors.ts";
import type { JobEnd } from "../../runner/runner.ts";
import { addCheck, addSuite, announceCheck } from "../checks.ts";
import { webUrl } from "../shapes/accounts.ts";
import { runShape, workflowShape } from "../shapes/actions.ts";
import { type Job, type Repo, type Run, timestamp, type Workflow } from "../state.ts";
import { emit } from "../webhooks.ts";
import { work } from "./worker.ts";

const TIME_LIMIT = { path: ".github", line: 1, message: "The job has exceeded the maximum execution time of 30m0s" };

export function workflowAt(repo: Repo, path: string, name: string): Workflow {
  const workflow = repo.workflows.find((known) => known.path === path) ?? { id: repo.hub.nextId(), path, name };
  if (!repo.workflows.includes(workflow)) repo.workflows.push(workflow);
  return workflow;
}

type NewRun = Pick<
  Run,
  "id" | "workflow" | "event" | "title" | "branch" | "checkout" | "actor" | "jobNames" | "dispatch"
>;

/** Records a run on the commit `sha`. It stays pending until `startJobs`. */
export function addRun(repo: Repo, sha: string, fields: NewRun): Run {
  const now = timestamp(repo.hub);
  const run: Run = {
    ...fields,
    number: repo.runs.filter((other) => other.workflow === fields.workflow).length + 1,
    suite: addSuite(repo, repo.hub.actions, sha),
    status: "pending",
    conclusion: null,
    attempt: 1,
    jobs: [],
    createdAt: now,
    updatedAt: now,
  };
  repo.runs.push(run);
  announceRun(repo, run, "requested");
  return run;
}

function announceRun(repo: Repo, run: Run, action: string): void {
  run.updatedAt = timestamp(repo.hub);
  const payload = { action, workflow_run: runShape(repo, run), workflow: workflowShape(repo, run.workflow) };
  emit(repo, "workflow_run", run.actor, payload);
}

export function latestJobs(run: Run): Job[] {
  return [...new Map(run.jobs.map((job) => [job.check.name, job])).values()];
}

export function startJobs(repo: Repo, run: Run, names = run.jobNames): void {
  run.status = "in_progress";
  run.conclusion = null;
  for (const name of names) if (!needsOf(repo, name).some((need) => names.includes(need))) startJob(repo, run, name);
  announceRun(repo, run, "in_progress");
}

function startJob(repo: Repo, run: Run, name: string): void {
  const { hub } = repo;
  const check = addCheck(repo, run.suite, name);
  check.status = "in_progress";
  check.detailsUrl = `${webUrl(repo)}/actions/runs/${run.id}/job/${check.id}`;
  const job: Job = { check, attempt: run.attempt, abort: new AbortController() };
  run.jobs.push(job);
  announceCheck(repo, check, "created");
  const ended = execute(repo, run, job).then((end) => {
    if (!hub.stopped) endJob(repo, run, job, end);
    hub.working.delete(job);
  });
  hub.working.set(job, ended);
}

function needsOf(repo: Repo, name: string): string[] {
  return (repo.hub.runner.needs?.(name) ?? []).flatMap((need) => [need, ...needsOf(repo, need)]);
}

function newestCheck(run: Run, name: string) {
  return run.jobs.findLast(({ check }) => check.name === name)?.check;
}

/** A job has no check until all that it needs have ended, and gets a new one whenever one of those does. */
function startDependants(repo: Repo, run: Run): void {
  const isOutdated = (name: string) =>
    needsOf(repo, name).some((need) => (newestCheck(run, need)?.id ?? 0) >= (newestCheck(run, name)?.id ?? 0));
  const hasEnded = (name: string) => newestCheck(run, name)?.status === "completed" && !isOutdated(name);
  for (const name of run.jobNames)
    if (isOutdated(name) && needsOf(repo, name).every(hasEnded)) startJob(repo, run, name);
}

async function execute(repo: Repo, run: Run, job: Job): Promise<JobEnd> {
  const { signal } = job.abort;
  // The request that started the job is answered first.
  await setImmediate();
  if (signal.aborted || repo.hub.stopped) return { conclusion: "cancelled", log: "" };
  try {
    if (run.dispatch) return await work(repo, run, job);
    const { name } = job.check;
    if (needsOf(repo, name).some((need) => newestCheck(run, need)?.conclusion !== "success"))
      return { conclusion: "skipped", log: "" };
    return await repo.hub.runner.check({ name, event: run.event, gitDir: repo.git.dir, sha: run.checkout, signal });
  } catch (error) {
    return { conclusion: "failure", log: `##[error]${messageOf(error)}` };
  }
}

function endJob(repo: Repo, run: Run, job: Job, end: JobEnd): void {
  const { check } = job;
  if (check.status === "completed") return;
  const stamp = new Date(repo.hub.clock.now()).toISOString().replace("Z", "0000Z");
  job.log = end.log
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => `${stamp} ${line}\n`)
    .join("");
  check.status = "completed";
  check.conclusion = job.abort.signal.aborted || end.timedOut ? "cancelled" : end.conclusion;
  check.completedAt = timestamp(repo.hub);
  // Actions keeps ten errors for a step.
  check.annotations = [...(end.annotations ?? []).slice(0, 10), ...(end.timedOut ? [TIME_LIMIT] : [])].map(
    ({ line, ...rest }) => ({
      ...rest,
      start_line: line,
      end_line: line,
      annotation_level: "failure",
    }),
  );
  announceCheck(repo, check, "completed");
  startDependants(repo, run);
  const conclusions = latestJobs(run).map((each) => each.check.conclusion);
  if (!conclusions.includes(null))
    endRun(repo, run, ["cancelled", "failure"].find((value) => conclusions.includes(value)) ?? "success");
}

function endRun(repo: Repo, run: Run, conclusion: string): void {
  run.status = "completed";
  run.conclusion = conclusion;
  announceRun(repo, run, "completed");
  const [next] = groupOf(repo, run);
  if (next?.status === "pending") startJobs(repo, next);
}

/** The other unfinished runs of a run's concurrency group, oldest first. */
export function groupOf(repo: Repo, run: Run): Run[] {
  const group = run.dispatch?.group;
  if (!group) return [];
  return repo.runs.filter((other) => other !== run && other.status !== "completed" && other.dispatch?.group === group);
}

/** A cancelled run ends when its jobs do; a forced one ends at once. */
export function cancelRun(repo: Repo, run: Run, { force = false } = {}): void {
  if (run.status === "pending") endRun(repo, run, "cancelled");
  for (const job of run.jobs.filter(({ check }) => check.status !== "completed")) {
    job.abort.abort();
    if (force) endJob(repo, run, job, { conclusion: "cancelled", log: "##[error]The operation was canceled." });
  }
}
