import { MINUTE } from "../clock.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

export const CALLER_FILE = "legion.yml";

export interface WorkflowRun {
  id: string;
  url: string;
}

/** The clients whose server starts a run only if it is not asked for the run's details. */
const withoutDetails = new WeakSet<RepoApi["octokit"]>();

/** GitHub Enterprise Server may answer with no run; the job's claim then supplies it. */
export async function dispatchJob(
  { octokit, repo }: RepoApi,
  { ref, inputs }: { ref: string; inputs: Record<string, string> },
): Promise<WorkflowRun | undefined> {
  const route: string = "POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches";
  const request = { ...repo, workflow_id: CALLER_FILE, ref, inputs };
  if (!withoutDetails.has(octokit)) {
    // A 422 starts nothing. If the flag was not its cause, the plain request gets the same answer.
    const answer = await unless([422], octokit.request(route, { ...request, return_run_details: true }));
    const run = answer?.data;
    if (answer) return run?.workflow_run_id ? { id: String(run.workflow_run_id), url: run.html_url } : undefined;
  }
  await octokit.request(route, request);
  withoutDetails.add(octokit);
  return undefined;
}

/** A run does not show its inputs, so the caller workflow puts the job's id in its name. */
export async function findWorkflowRun(
  { octokit, repo, legion }: RepoApi,
  job: { id: string; created_at: number },
): Promise<WorkflowRun | undefined> {
  const since = new Date(job.created_at - 5 * MINUTE).toISOString().replace(/\.\d+/, "");
  const query = { ...repo, workflow_id: CALLER_FILE, event: "workflow_dispatch", created: `>=${since}`, per_page: 100 };
  const runs = await unless([404], octokit.paginate(octokit.rest.actions.listWorkflowRuns, query));
  const run = runs?.findLast(({ display_title, actor }) => display_title.includes(job.id) && actor?.login === legion);
  return run && { id: String(run.id), url: run.html_url };
}

/** `conclusion` is undefined while the run is under way. */
export async function readWorkflowRun({ octokit, repo }: RepoApi, id: string) {
  const run = (await unless([404], octokit.rest.actions.getWorkflowRun({ ...repo, run_id: Number(id) })))?.data;
  if (!run) return { conclusion: "deleted", url: undefined };
  return { conclusion: run.status === "completed" ? (run.conclusion ?? "unknown") : undefined, url: run.html_url };
}

export async function cancelWorkflowRun({ octokit, repo }: RepoApi, id: string): Promise<void> {
  await unless([404, 409], octokit.rest.actions.cancelWorkflowRun({ ...repo, run_id: Number(id) }));
}

/** What a job that died said last, such as which permission it lacked. GitHub has masked the secrets in it. */
export async function readRunErrors(api: RepoApi, id: string): Promise<string> {
  const { octokit, repo } = api;
  const jobs = await unless([403, 404], octokit.rest.actions.listJobsForWorkflowRun({ ...repo, run_id: Number(id) }));
  const job_id = jobs?.data.jobs.find((job) => job.conclusion === "failure")?.id;
  const text = job_id ? await readJobLog(api, job_id) : "";
  return Array.from(text.matchAll(/^\S+ ##\[error\](.{1,500})/gm), ([, message]) => message)
    .slice(-3)
    .join("\n");
}

/** Empty when the log has expired, or the check was not an Actions job at all. */
export async function readJobLog({ octokit, repo }: RepoApi, job_id: number): Promise<string> {
  const log = await unless([403, 404, 410], octokit.rest.actions.downloadJobLogsForWorkflowRun({ ...repo, job_id }));
  return log?.data instanceof ArrayBuffer ? Buffer.from(log.data).toString() : String(log?.data ?? "");
}
