import { LRUCache } from "lru-cache";
import { digest } from "../../digest.ts";
import type { RepoApi } from "../../github/app.ts";
import { CALLER_FILE, readJobLog } from "../../github/workflow-runs.ts";
import { logExcerpt } from "../../text/log-excerpt.ts";
import { clip } from "../../text/shorten.ts";
import { newestAttempts } from "./required.ts";
import type { Check } from "./types.ts";

const STATUS_CONCLUSIONS: Record<string, string> = { success: "success", failure: "failure", error: "failure" };

export async function readChecks(api: RepoApi, sha: string): Promise<Check[]> {
  return (await Promise.all([readCheckRuns(api, sha), readStatuses(api, sha)])).flat();
}

/** Runs that have all succeeded, in workflows that are over, stay as they are until another run is added. */
const settled = new WeakMap<RepoApi["octokit"], LRUCache<string, Check[]>>();
const SETTLED_BOUNDS = { maxSize: 20_000, sizeCalculation: (checks: Check[]) => checks.length + 1 };

async function readCheckRuns(api: RepoApi, sha: string): Promise<Check[]> {
  const { octokit, repo } = api;
  const runs = await octokit.paginate(octokit.rest.checks.listForRef, { ...repo, per_page: 100, ref: sha });
  const memory = settled.get(octokit) ?? new LRUCache<string, Check[]>(SETTLED_BOUNDS);
  settled.set(octokit, memory);
  const key = digest(
    api.id,
    sha,
    runs.map(({ id, name, status, conclusion }) => [String(id), name, status, conclusion]),
  );
  const checks = memory.get(key) ?? (await withTimeOuts(api, await withWorkflows(api, sha, runs)));
  // Actions can list a check run a moment before its workflow.
  const isOver = ({ by, workflow }: Check) => workflow?.over ?? by.app !== "github-actions";
  if (checks.every((check) => check.conclusion === "success" && isOver(check))) memory.set(key, checks);
  return checks;
}

type CheckRun = Awaited<ReturnType<RepoApi["octokit"]["rest"]["checks"]["get"]>>["data"];

async function withWorkflows({ octokit, repo }: RepoApi, head_sha: string, runs: CheckRun[]): Promise<Check[]> {
  const ofActions = runs.some((run) => run.app?.slug === "github-actions");
  const workflows = ofActions
    ? await octokit.paginate(octokit.rest.actions.listWorkflowRunsForRepo, { ...repo, per_page: 100, head_sha })
    : [];
  return runs.flatMap((run): Check[] => {
    const workflow = workflows.find(({ check_suite_id }) => check_suite_id === run.check_suite?.id);
    // A worker's job is a check run from Actions too, and must never stand in for CI.
    if (workflow?.path.includes(`/${CALLER_FILE}`)) return [];
    const check: Check = {
      id: Number(run.id),
      kind: "run",
      name: run.name,
      // The same name in two suites is either one workflow run twice, or two workflows that must both pass.
      source: [run.app?.id, workflow?.workflow_id, workflow?.event].join(":"),
      by: { app: run.app?.slug, appId: run.app?.id },
      workflow: workflow && {
        run: Number(workflow.id),
        attempt: workflow.run_attempt ?? 1,
        over: workflow.status === "completed",
        path: workflow.path.replace(/@.*/, ""),
        event: workflow.event,
      },
      conclusion: run.status === "completed" ? (run.conclusion ?? "stale") : undefined,
      url: run.html_url ?? "",
    };
    return [check];
  });
}

const TIME_LIMIT = /^(?:\S+ )?(?:##\[error\])?The job .*has exceeded the maximum execution time/m;
const timeOuts = new WeakMap<RepoApi["octokit"], LRUCache<number, boolean>>();

/** Actions ends a job that passes its time limit as `cancelled`. Only an annotation, or else the log, says why. */
async function withTimeOuts(api: RepoApi, checks: Check[]): Promise<Check[]> {
  const { octokit, repo } = api;
  const known = timeOuts.get(octokit) ?? new LRUCache<number, boolean>({ max: 5000 });
  timeOuts.set(octokit, known);
  for (const { id, conclusion, by } of newestAttempts(checks)) {
    if (conclusion !== "cancelled" || by.app !== "github-actions" || known.has(id)) continue;
    const { data } = await octokit.rest.checks.listAnnotations({ ...repo, check_run_id: id, per_page: 100 });
    const said = data.length > 0 ? data.map(({ message }) => message).join("\n") : await readJobLog(api, id);
    known.set(id, TIME_LIMIT.test(said ?? ""));
  }
  return checks.map((check) => (known.get(check.id) ? { ...check, conclusion: "timed_out" } : check));
}

/** The combined status would be shorter, but does not say who posted what. */
async function readStatuses({ octokit, repo }: RepoApi, ref: string): Promise<Check[]> {
  const statuses = await octokit.paginate(octokit.rest.repos.listCommitStatusesForRef, { ...repo, ref, per_page: 100 });
  return statuses.map(({ id, context, creator, state, description, target_url }) => ({
    id: Number(id),
    kind: "status",
    name: context,
    source: `status:${creator?.login}`,
    by: creator?.type === "Bot" ? { app: creator.login.replace(/\[bot\]$/, "") } : { user: creator?.login },
    conclusion: STATUS_CONCLUSIONS[state],
    description: description ?? undefined,
    url: target_url ?? "",
  }));
}

/** What an implementer needs to mend a failed check. The log may have expired, or not be Actions' at all. */
export async function readCheckFailure(api: RepoApi, id: number): Promise<string> {
  const { octokit, repo } = api;
  const [{ data: check }, { data: annotations }, log] = await Promise.all([
    octokit.rest.checks.get({ ...repo, check_run_id: id }),
    octokit.rest.checks.listAnnotations({ ...repo, check_run_id: id, per_page: 50 }),
    readJobLog(api, id),
  ]);
  const output = [check.output.title, check.output.summary, check.output.text].filter(Boolean).join("\n");
  const notes = annotations.map((note) => `${note.path}:${note.start_line}: ${clip(note.message ?? "", 500)}`);
  return [
    output && logExcerpt(output),
    notes.length > 0 && `Annotations:\n${notes.join("\n")}`,
    log && `Log:\n${logExcerpt(log)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
