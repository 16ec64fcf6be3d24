import { randomBytes } from "node:crypto";
import type { JobEnd } from "../../runner/runner.ts";
import { issueToken } from "../auth.ts";
import { TOKEN_PATH } from "../oidc.ts";
import type { Job, Repo, Run } from "../state.ts";
import { calledWorkflow } from "./workflow-file.ts";

/** What a job's environment and its OIDC claims have in common, under the claims' names. */
function contextOf(repo: Repo, run: Run): Record<string, string> {
  const ref = `refs/heads/${run.branch}`;
  return {
    repository: repo.fullName,
    repository_id: String(repo.id),
    repository_owner: repo.owner.login,
    repository_owner_id: String(repo.owner.id),
    run_id: String(run.id),
    run_number: String(run.number),
    run_attempt: String(run.attempt),
    ref,
    ref_type: "branch",
    head_ref: "",
    base_ref: "",
    sha: run.checkout,
    event_name: run.event,
    actor: run.actor.login,
    actor_id: String(run.actor.id),
    workflow: run.workflow.name,
    workflow_ref: `${repo.fullName}/${run.workflow.path}@${ref}`,
    workflow_sha: run.checkout,
  };
}

/** Hands a dispatched job to the runner, with credentials that end when it does. */
export async function work(repo: Repo, run: Run, job: Job): Promise<JobEnd> {
  const { hub } = repo;
  const context = contextOf(repo, run);
  const called = calledWorkflow(repo, run);
  const requestToken = randomBytes(24).toString("hex");
  hub.oidcRequests.set(requestToken, {
    ...context,
    sub: `repo:${repo.owner.login}@${repo.owner.id}/${repo.name}@${repo.id}:ref:${context.ref}`,
    repository_visibility: repo.settings.private ? "private" : "public",
    job_workflow_ref: called.ref,
    job_workflow_sha: called.sha,
    runner_environment: "github-hosted",
    check_run_id: String(job.check.id),
  });
  const token = issueToken(hub, {
    kind: "installation",
    user: hub.actions.bot,
    app: hub.actions,
    grants: { metadata: "read", contents: "read" },
    expiresAt: Number.POSITIVE_INFINITY,
    repositories: [repo.id],
  });
  const env = {
    ...Object.fromEntries(Object.entries(context).map(([name, value]) => [`GITHUB_${name.toUpperCase()}`, value])),
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_REF_NAME: run.branch,
    GITHUB_SERVER_URL: hub.url,
    GITHUB_API_URL: hub.url,
    GITHUB_GRAPHQL_URL: `${hub.url}/graphql`,
    GITHUB_TOKEN: token,
    ACTIONS_ID_TOKEN_REQUEST_URL: `${hub.url}${TOKEN_PATH}?api-version=2.0`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestToken,
  };
  try {
    return await hub.runner.work({ runId: run.id, inputs: run.dispatch?.inputs ?? {}, env, signal: job.abort.signal });
  } finally {
    hub.tokens.delete(token);
    hub.oidcRequests.delete(requestToken);
  }
}
