import type { Check } from "../pipeline/checks/types.ts";
import { logExcerpt } from "../text/log-excerpt.ts";
import { clip } from "../text/shorten.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

export async function readChecks(api: RepoApi, ref: string): Promise<Check[]> {
  const { octokit, repo } = api;
  const runs = await octokit.paginate(octokit.rest.checks.listForRef, { ...repo, ref, per_page: 100 });
  // The same name in two suites is either one workflow run twice, or two workflows that must both pass.
  const ambiguous = new Set(runs.map((run) => `${run.app?.id} ${run.name}`)).size < runs.length;
  const workflows = ambiguous ? await workflowRunsOf(api, ref) : [];
  return runs.map((run) => {
    const workflow = workflows.find(({ check_suite_id }) => check_suite_id === run.check_suite?.id);
    return {
      id: Number(run.id),
      name: run.name,
      source: [run.app?.id, workflow?.workflow_id, workflow?.event].join(":"),
      suite: run.check_suite?.id,
      conclusion: run.status === "completed" ? (run.conclusion ?? "stale") : undefined,
      url: run.html_url ?? "",
    };
  });
}

export function workflowRunsOf({ octokit, repo }: RepoApi, head_sha: string) {
  return octokit.paginate(octokit.rest.actions.listWorkflowRunsForRepo, { ...repo, head_sha, per_page: 100 });
}

/** What an implementer needs to mend a failed check. The log may have expired, or not be Actions' at all. */
export async function readCheckFailure({ octokit, repo }: RepoApi, id: number): Promise<string> {
  const [{ data: check }, { data: annotations }, log] = await Promise.all([
    octokit.rest.checks.get({ ...repo, check_run_id: id }),
    octokit.rest.checks.listAnnotations({ ...repo, check_run_id: id, per_page: 50 }),
    unless([403, 404, 410], octokit.rest.actions.downloadJobLogsForWorkflowRun({ ...repo, job_id: id })),
  ]);
  const output = [check.output.title, check.output.summary, check.output.text].filter(Boolean).join("\n");
  const notes = annotations.map((note) => `${note.path}:${note.start_line}: ${clip(note.message ?? "", 500)}`);
  const text = log?.data instanceof ArrayBuffer ? Buffer.from(log.data).toString() : String(log?.data ?? "");
  return [
    output && logExcerpt(output),
    notes.length > 0 && `Annotations:\n${notes.join("\n")}`,
    text && `Log:\n${logExcerpt(text)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
