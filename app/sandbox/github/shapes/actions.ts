import { calledWorkflow } from "../actions/workflow-file.ts";
import type { Job, Repo, Run, Workflow } from "../state.ts";
import { apiUrl, links, nodeId, repoShape, userShape, webUrl } from "./accounts.ts";
import { simpleCommitShape } from "./git.ts";
import { pullsAt } from "./pulls.ts";

export function workflowShape(repo: Repo, workflow: Workflow) {
  return {
    ...workflow,
    node_id: nodeId("W", workflow.id),
    state: "active",
    url: `${apiUrl(repo)}/actions/workflows/${workflow.id}`,
    html_url: `${webUrl(repo)}/blob/${repo.settings.default_branch}/${workflow.path}`,
    badge_url: `${webUrl(repo)}/actions/workflows/${workflow.id}/badge.svg`,
    created_at: repo.createdAt,
    updated_at: repo.createdAt,
  };
}

export function runShape(repo: Repo, run: Run) {
  const url = `${apiUrl(repo)}/actions/runs/${run.id}`;
  const [actor, repository] = [userShape(repo.hub, run.actor), repoShape(repo)];
  const uses = run.dispatch?.uses;
  return {
    id: run.id,
    node_id: nodeId("WFR", run.id),
    name: run.dispatch ? run.title : run.workflow.name,
    display_title: run.title,
    event: run.event,
    status: run.status,
    conclusion: run.conclusion,
    run_number: run.number,
    run_attempt: run.attempt,
    workflow_id: run.workflow.id,
    path: run.workflow.path,
    referenced_workflows: uses ? [{ path: uses, sha: calledWorkflow(repo, run).sha }] : [],
    head_branch: run.branch,
    head_sha: run.suite.sha,
    head_commit: simpleCommitShape(repo, run.suite.sha),
    check_suite_id: run.suite.id,
    check_suite_node_id: nodeId("CS", run.suite.id),
    pull_requests: pullsAt(repo, run.suite.sha),
    ...{ actor, triggering_actor: actor, repository, head_repository: repository },
    url,
    html_url: `${webUrl(repo)}/actions/runs/${run.id}`,
    ...links(url, { jobs: "/jobs", logs: "/logs", artifacts: "/artifacts", cancel: "/cancel", rerun: "/rerun" }),
    ...links(apiUrl(repo), {
      check_suite: `/check-suites/${run.suite.id}`,
      workflow: `/actions/workflows/${run.workflow.id}`,
    }),
    previous_attempt_url: run.attempt > 1 ? `${url}/attempts/${run.attempt - 1}` : null,
    created_at: run.createdAt,
    run_started_at: run.createdAt,
    updated_at: run.updatedAt,
  };
}

export function jobShape(repo: Repo, run: Run, { check, attempt }: Job) {
  return {
    id: check.id,
    node_id: nodeId("CR", check.id),
    name: check.name,
    status: check.status,
    conclusion: check.conclusion,
    run_id: run.id,
    run_attempt: attempt,
    workflow_name: run.workflow.name,
    head_branch: run.branch,
    head_sha: run.suite.sha,
    url: `${apiUrl(repo)}/actions/jobs/${check.id}`,
    html_url: check.detailsUrl,
    ...links(apiUrl(repo), { run: `/actions/runs/${run.id}`, check_run: `/check-runs/${check.id}` }),
    ...{ steps: [], labels: [], runner_id: null, runner_name: null, runner_group_id: null, runner_group_name: null },
    created_at: check.startedAt,
    started_at: check.startedAt,
    completed_at: check.completedAt,
  };
}
