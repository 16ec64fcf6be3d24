import { z } from "zod";
import { dispatch, findWorkflow } from "../actions/dispatch.ts";
import { cancelRun, latestJobs, startJobs } from "../actions/runs.ts";
import { InputValue } from "../actions/workflow-file.ts";
import { read, write } from "../auth.ts";
import { created, found, noContent, ok, paged, Refusal, type Reply } from "../replies.ts";
import { input, type RepoCall, repoRoute } from "../router.ts";
import { webUrl } from "../shapes/accounts.ts";
import { jobShape, runShape, workflowShape } from "../shapes/actions.ts";
import type { Job, Run } from "../state.ts";

const MOST_RERUNS = 50;

const Dispatch = z.object({
  ref: z.string(),
  inputs: z.record(z.string(), InputValue).default({}),
  return_run_details: z.boolean().default(false),
});

function runOf({ repo, param }: RepoCall): Run {
  return found(repo.runs.find(({ id }) => id === Number(param("run_id"))));
}

function jobOf({ repo, param }: RepoCall) {
  const jobs = repo.runs.flatMap((run) => run.jobs.map((job) => ({ run, job })));
  return found(jobs.find(({ job }) => job.check.id === Number(param("job_id"))));
}

/** GitHub's search syntax for times: `>=T`, `<T`, `A..B` or a day. */
function isWithin(time: string, range: string): boolean {
  const order = (bound: string) => {
    const limit = bound.includes("T") ? Math.floor(Date.parse(bound) / 1000) * 1000 : Date.parse(bound);
    return Date.parse(bound.includes("T") ? time : time.slice(0, 10)) - limit;
  };
  const [from = "", to] = range.split("..");
  if (to !== undefined) return (from === "*" || order(from) >= 0) && (to === "*" || order(to) <= 0);
  const [, operator = "", bound = ""] = /^([<>]=?)?(.*)$/.exec(range) ?? [];
  const difference = order(bound);
  if (difference === 0) return operator === "" || operator.endsWith("=");
  return operator.startsWith(difference > 0 ? ">" : "<");
}

function listRuns({ repo, url, query }: RepoCall, all: Run[]): Reply {
  const asked = new Map(url.searchParams);
  const allows = (name: string, ...values: unknown[]) =>
    !asked.has(name) || values.some((value) => String(value) === asked.get(name));
  const range = query("created");
  const runs = all
    .filter((run) => allows("head_sha", run.suite.sha) && allows("check_suite_id", run.suite.id))
    .filter((run) => allows("event", run.event) && allows("branch", run.branch) && allows("actor", run.actor.login))
    .filter((run) => allows("status", run.status, run.conclusion) && (!range || isWithin(run.createdAt, range)))
    .reverse();
  return paged(url, runs, (page) => ({
    total_count: runs.length,
    workflow_runs: page.map((run) => runShape(repo, run)),
  }));
}

function cancel(call: RepoCall, force: boolean): Reply {
  const run = runOf(call);
  if (run.status === "completed") throw new Refusal(409, "Cannot cancel a workflow run that is completed.");
  cancelRun(call.repo, run, { force });
  return { status: 202, body: {} };
}

function rerun({ repo }: RepoCall, run: Run, jobs: Job[]): Reply {
  if (run.status !== "completed") throw new Refusal(403, "This workflow is already running");
  if (jobs.length === 0 || run.attempt > MOST_RERUNS) throw new Refusal(403, "This workflow run cannot be retried");
  run.attempt += 1;
  startJobs(
    repo,
    run,
    jobs.map((job) => job.check.name),
  );
  return created({});
}

export const actionsRoutes = [
  repoRoute("GET /actions/workflows/{workflow_id}", read("actions"), ({ repo, param }) =>
    ok(workflowShape(repo, findWorkflow(repo, param("workflow_id")))),
  ),

  repoRoute("POST /actions/workflows/{workflow_id}/dispatches", write("actions"), (call) => {
    const { repo } = call;
    const workflow = findWorkflow(repo, call.param("workflow_id"));
    const { ref, inputs, return_run_details } = input(call, Dispatch);
    if (return_run_details && repo.hub.enterprise)
      throw new Refusal(422, 'Invalid request.\n\n"return_run_details" is not a permitted key.');
    const { id, url, html_url } = runShape(repo, dispatch(repo, { workflow, ref, inputs, actor: call.actor() }));
    return return_run_details ? ok({ workflow_run_id: id, run_url: url, html_url }) : noContent;
  }),

  repoRoute("GET /actions/workflows/{workflow_id}/runs", read("actions"), (call) => {
    const workflow = findWorkflow(call.repo, call.param("workflow_id"));
    return listRuns(
      call,
      call.repo.runs.filter((run) => run.workflow === workflow),
    );
  }),

  repoRoute("GET /actions/runs", read("actions"), (call) => listRuns(call, call.repo.runs)),
  repoRoute("GET /actions/runs/{run_id}", read("actions"), (call) => ok(runShape(call.repo, runOf(call)))),
  repoRoute("POST /actions/runs/{run_id}/cancel", write("actions"), (call) => cancel(call, false)),
  repoRoute("POST /actions/runs/{run_id}/force-cancel", write("actions"), (call) => cancel(call, true)),
  repoRoute("POST /actions/runs/{run_id}/rerun", write("actions"), (call) =>
    rerun(call, runOf(call), latestJobs(runOf(call))),
  ),

  repoRoute("POST /actions/runs/{run_id}/rerun-failed-jobs", write("actions"), (call) => {
    const run = runOf(call);
    return rerun(
      call,
      run,
      latestJobs(run).filter((job) => job.check.conclusion !== "success"),
    );
  }),

  repoRoute("GET /actions/runs/{run_id}/jobs", read("actions"), (call) => {
    const run = runOf(call);
    const jobs = call.query("filter") === "all" ? run.jobs : latestJobs(run);
    return paged(call.url, jobs, (page) => ({
      total_count: jobs.length,
      jobs: page.map((job) => jobShape(call.repo, run, job)),
    }));
  }),

  repoRoute("GET /actions/jobs/{job_id}", read("actions"), (call) => {
    const { run, job } = jobOf(call);
    return ok(jobShape(call.repo, run, job));
  }),

  repoRoute("GET /actions/jobs/{job_id}/logs", read("actions"), (call) => {
    const { job } = jobOf(call);
    found(job.log);
    return { status: 302, headers: { location: `${webUrl(call.repo)}/logs/${job.check.id}` } };
  }),

  repoRoute("POST /actions/jobs/{job_id}/rerun", write("actions"), (call) => {
    const { run, job } = jobOf(call);
    if (!latestJobs(run).includes(job)) throw new Refusal(403, "Only jobs from the current attempt can be re-run");
    return rerun(call, run, [job]);
  }),
];
