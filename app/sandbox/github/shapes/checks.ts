import { type Annotation, type CheckRun, type CheckSuite, latest, type Repo, type Status } from "../state.ts";
import { apiUrl, appShape, nodeId, userShape, webUrl } from "./accounts.ts";
import { simpleCommitShape } from "./git.ts";
import { pullsAt } from "./pulls.ts";

export function checkSuiteShape(repo: Repo, suite: CheckSuite) {
  const url = `${apiUrl(repo)}/check-suites/${suite.id}`;
  const { count, ...state } = suiteState(repo, suite);
  const pulls = pullsAt(repo, suite.sha);
  return {
    id: suite.id,
    node_id: nodeId("CS", suite.id),
    url,
    ...state,
    head_sha: suite.sha,
    head_branch: repo.runs.find((run) => run.suite === suite)?.branch ?? pulls[0]?.head.ref ?? null,
    head_commit: simpleCommitShape(repo, suite.sha),
    before: null,
    after: suite.sha,
    app: appShape(repo.hub, suite.app),
    pull_requests: pulls,
    latest_check_runs_count: count,
    check_runs_url: `${url}/check-runs`,
    created_at: suite.createdAt,
    updated_at: suite.createdAt,
  };
}

export function checkRunShape(repo: Repo, check: CheckRun) {
  const { suite } = check;
  const url = `${apiUrl(repo)}/check-runs/${check.id}`;
  const isJob = repo.runs.some((run) => run.suite === suite);
  const page = (isJob && check.detailsUrl) || `${webUrl(repo)}/runs/${check.id}`;
  return {
    id: check.id,
    node_id: nodeId("CR", check.id),
    name: check.name,
    head_sha: suite.sha,
    status: check.status,
    conclusion: check.conclusion,
    external_id: check.externalId,
    url,
    html_url: page,
    details_url: check.detailsUrl ?? page,
    started_at: check.startedAt,
    completed_at: check.completedAt,
    output: { ...check.output, annotations_count: check.annotations.length, annotations_url: `${url}/annotations` },
    check_suite: { id: suite.id },
    app: appShape(repo.hub, suite.app),
    pull_requests: pullsAt(repo, suite.sha),
  };
}

export function annotationShape(repo: Repo, check: CheckRun, annotation: Annotation) {
  return {
    ...annotation,
    title: annotation.title ?? null,
    raw_details: annotation.raw_details ?? null,
    start_column: null,
    end_column: null,
    blob_href: `${webUrl(repo)}/blob/${check.suite.sha}/${annotation.path}`,
  };
}

export function statusShape(repo: Repo, status: Status) {
  return {
    id: status.id,
    node_id: nodeId("SC", status.id),
    url: `${apiUrl(repo)}/statuses/${status.sha}`,
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    avatar_url: null,
    creator: userShape(repo.hub, status.creator),
    created_at: status.createdAt,
    updated_at: status.createdAt,
  };
}

const WORST_FIRST = ["action_required", "timed_out", "failure", "cancelled", "stale", "success", "neutral"];

function suiteState(repo: Repo, suite: CheckSuite) {
  const checks = latest(repo.checks.filter((check) => check.suite === suite));
  const count = checks.length;
  if (checks.every((check) => check.status === "queued")) return { status: "queued", conclusion: null, count };
  if (checks.some((check) => check.status !== "completed")) return { status: "in_progress", conclusion: null, count };
  const conclusion = WORST_FIRST.find((value) => checks.some((check) => check.conclusion === value)) ?? "neutral";
  return { status: "completed", conclusion, count };
}
