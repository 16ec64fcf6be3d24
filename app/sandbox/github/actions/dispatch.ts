import { found, Refusal } from "../replies.ts";
import type { Repo, Run, User, Workflow } from "../state.ts";
import { addRun, cancelRun, groupOf, startJobs, workflowAt } from "./runs.ts";
import { interpolate, parseWorkflow, resolveInputs } from "./workflow-file.ts";

const LONGEST_QUEUE = 100;

/** By id or by file name. A workflow exists once its file is on the default branch. */
export function findWorkflow(repo: Repo, name: string): Workflow {
  const known = repo.workflows.find(({ id, path }) => String(id) === name || path === `.github/workflows/${name}`);
  if (known) return known;
  const path = `.github/workflows/${name.replace(".github/workflows/", "")}`;
  return workflowAt(repo, path, parseWorkflow(onDefaultBranch(repo, path))?.name ?? path);
}

function onDefaultBranch(repo: Repo, path: string): string {
  return found(repo.git.text(found(repo.git.tip(repo.settings.default_branch)), path));
}

interface Dispatch {
  workflow: Workflow;
  ref: string;
  inputs: Record<string, string>;
  actor: User;
}

export function dispatch(repo: Repo, { workflow, ref, inputs: given, actor }: Dispatch): Run {
  onDefaultBranch(repo, workflow.path);
  const branch = ref.replace(/^refs\/heads\//, "");
  const sha = repo.git.tip(branch);
  if (!sha) throw new Refusal(422, `No ref found for: ${ref}`);
  const file = parseWorkflow(repo.git.text(sha, workflow.path) ?? "");
  if (file?.on.workflow_dispatch === undefined)
    throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger");
  const inputs = resolveInputs(file, given);

  const id = repo.hub.nextId();
  const context = new Map([
    ...Object.entries(inputs).map(([name, value]): [string, string] => [`inputs.${name}`, value]),
    ["github.run_id", String(id)],
    ["github.workflow", workflow.name],
    ["github.repository", repo.fullName],
    ["github.actor", actor.login],
    ["github.ref", `refs/heads/${branch}`],
    ["github.ref_name", branch],
    ["github.sha", sha],
  ]);
  const [key = "worker", job] = Object.entries(file.jobs)[0] ?? [];
  const concurrency = file.concurrency ?? job?.concurrency;
  const jobName = interpolate(job?.name ?? key, context);
  const run = addRun(repo, sha, {
    id,
    workflow,
    event: "workflow_dispatch",
    title: interpolate(file["run-name"] ?? "", context).trim() || workflow.name,
    branch,
    checkout: sha,
    actor,
    jobNames: [job?.uses ? `${jobName} / work` : jobName],
    dispatch: { inputs, uses: job?.uses, group: concurrency && interpolate(concurrency.group, context).toLowerCase() },
  });

  const ahead = groupOf(repo, run);
  const pending = ahead.filter((other) => other.status === "pending");
  if (ahead.length === 0) startJobs(repo, run);
  else if (concurrency?.queue !== "max")
    for (const other of concurrency?.["cancel-in-progress"] === true ? ahead : pending) cancelRun(repo, other);
  else if (pending.length >= LONGEST_QUEUE) cancelRun(repo, run);
  return run;
}
