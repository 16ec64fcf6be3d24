import { expect, test } from "vitest";
import { ROUTES } from "../../app/sandbox/github/routes/index.ts";
import { aGitHub, at, untilAborted } from "../sandbox/github-fixture.ts";
import { loadOpenApi } from "../support/openapi.ts";

const openApi = loadOpenApi();

async function accounts({ jwt, app, admin, installation_id }) {
  await jwt.apps.getAuthenticated();
  await jwt.apps.listInstallations();
  await jwt.apps.getInstallation({ installation_id });
  await app.apps.listReposAccessibleToInstallation();
  await admin.users.getAuthenticated();
  await app.users.getByUsername({ username: "legion[bot]" });
  await app.rateLimit.get();
  await app.repos.get(at);
  await admin.repos.update({ ...at, squash_merge_commit_title: "PR_TITLE" });
  await app.repos.listCollaborators(at);
  await app.repos.getCollaboratorPermissionLevel({ ...at, username: "reader" });
  await app.repos.listBranches(at);
  await app.repos.getBranch({ ...at, branch: "main" });
  await app.repos.getBranchRules({ ...at, branch: "main" });
}

async function contents({ app, admin, commit }) {
  const sha = await commit("side", { "c.txt": "c\n" });
  const file = { ...at, path: "docs/new.md", message: "Write" };
  const { data } = await admin.repos.createOrUpdateFileContents({ ...file, content: btoa("new") });
  await app.repos.getContent({ ...at, path: "docs/new.md", ref: "main" });
  await app.repos.getContent({ ...at, path: "" });
  await admin.repos.deleteFile({ ...file, sha: data.content.sha });
  await app.repos.listCommits(at);
  await app.repos.getCommit({ ...at, ref: sha });
  await app.repos.compareCommitsWithBasehead({ ...at, basehead: "main...side" });
  await app.repos.merge({ ...at, base: "side", head: "main" });
  const blob = await app.git.createBlob({ ...at, content: "AAEC", encoding: "base64" });
  await app.git.getBlob({ ...at, file_sha: blob.data.sha });
  await app.git.getTree({ ...at, tree_sha: sha, recursive: "1" });
  await app.git.getCommit({ ...at, commit_sha: sha });
  await commit("side", { "c.txt": null });
  await app.git.deleteRef({ ...at, ref: "heads/side" });
}

async function issues({ app, writer }) {
  const { data } = await writer.issues.create({ ...at, title: "Goal", labels: ["legion"] });
  const issue = { ...at, issue_number: data.number };
  await app.issues.createLabel({ ...at, name: "approved", color: "00ff00" });
  await app.issues.getLabel({ ...at, name: "approved" });
  await app.issues.listLabelsForRepo(at);
  await app.issues.addLabels({ ...issue, labels: ["approved"] });
  await app.issues.setLabels({ ...issue, labels: ["legion", "other"] });
  await app.issues.removeLabel({ ...issue, name: "other" });
  await app.issues.listLabelsOnIssue(issue);
  const comment = { ...at, comment_id: (await app.issues.createComment({ ...issue, body: "Hello" })).data.id };
  await app.issues.updateComment({ ...comment, body: "Edited" });
  await app.reactions.createForIssueComment({ ...comment, content: "eyes" });
  await app.reactions.listForIssueComment(comment);
  await app.issues.getComment(comment);
  await app.issues.listComments({ ...issue, since: "2020-01-01T00:00:00Z" });
  await app.issues.listCommentsForRepo(at);
  await app.issues.deleteComment(comment);
  await app.issues.update({ ...issue, title: "Aim", state: "closed", state_reason: "not_planned" });
  await app.issues.get(issue);
  await app.issues.listEvents(issue);
}

async function checks({ app, ci, quiet }, ref) {
  await quiet();
  const annotations = [{ path: "a.txt", start_line: 1, end_line: 1, annotation_level: "notice", message: "Look" }];
  const { data } = await app.checks.create({ ...at, name: "legion/review", head_sha: ref });
  const check = { ...at, check_run_id: data.id };
  await app.checks.update({
    ...check,
    conclusion: "success",
    output: { title: "Clean", summary: "Clean", annotations },
  });
  await app.checks.get(check);
  await app.checks.listAnnotations(check);
  await app.checks.rerequestRun(check);
  await app.checks.listForRef({ ...at, ref });
  await app.checks.listSuitesForRef({ ...at, ref });
  await app.checks.listForSuite({ ...at, check_suite_id: data.check_suite.id });
  await ci.repos.createCommitStatus({ ...at, sha: ref, state: "success" });
  await app.repos.listCommitStatusesForRef({ ...at, ref });
  await app.repos.getCombinedStatusForRef({ ...at, ref });

  const run = {
    ...at,
    run_id: (await app.actions.listWorkflowRunsForRepo({ ...at, head_sha: ref })).data.workflow_runs[0].id,
  };
  const job = { ...at, job_id: (await app.actions.listJobsForWorkflowRun(run)).data.jobs[0].id };
  await app.actions.getJobForWorkflowRun(job);
  await app.actions.downloadJobLogsForWorkflowRun(job);
  await app.actions.reRunJobForWorkflowRun(job);
  await quiet();
  await app.actions.reRunWorkflowFailedJobs(run);
  await quiet();
  await app.actions.reRunWorkflow(run);
  await app.actions.getWorkflowRun(run);
}

async function pulls(world) {
  const { app, admin, writer, openPull } = world;
  const { pull, sha, id } = await openPull();
  await checks(world, sha);
  const issue = { ...at, issue_number: pull.pull_number };
  await app.issues.addLabels({ ...issue, labels: ["legion"] });
  await app.pulls.update({ ...pull, body: "Why" });
  await app.pulls.requestReviewers({ ...pull, reviewers: ["writer"] });
  await app.pulls.listRequestedReviewers(pull);
  await app.pulls.list({ ...at, head: "acme:work/1" });
  const anchor = { path: "a.txt", line: 2, body: "Here" };
  const { data } = await writer.pulls.createReview({ ...pull, event: "APPROVE", comments: [anchor] });
  const review = { ...pull, review_id: data.id };
  const comment = await writer.pulls.createReviewComment({ ...pull, ...anchor, commit_id: sha });
  await app.pulls.createReplyForReviewComment({ ...pull, comment_id: comment.data.id, body: "Done" });
  await app.pulls.getReviewComment({ ...at, comment_id: comment.data.id });
  await writer.pulls.deleteReviewComment({ ...at, comment_id: comment.data.id });
  await writer.pulls.updateReview({ ...review, body: "Edited" });
  await app.pulls.getReview(review);
  await app.pulls.listCommentsForReview(review);
  await admin.pulls.dismissReview({ ...review, message: "Stale" });
  await app.graphql(`mutation { markPullRequestReadyForReview(input: {pullRequestId: "${id}"}) { clientMutationId } }`);
  await admin.repos.createOrUpdateFileContents({ ...at, path: "moved.txt", message: "Move", content: "" });
  await app.pulls.updateBranch(pull);
  for (const read of ["get", "get", "listReviews", "listReviewComments", "listFiles", "listCommits"])
    await app.pulls[read](pull);
  const later = "/repos/{owner}/{repo}/pulls/{pull_number}/merge-async";
  const asked = await app.request(`PUT ${later}`, { ...pull, merge_action: "merge_queue" });
  await app.request(`GET ${later}/{uuid}`, { ...pull, uuid: asked.data.details.uuid });
  await app.pulls.merge(pull);
  await app.pulls.checkIfMerged(pull);
  await app.repos.listPullRequestsAssociatedWithCommit({ ...at, commit_sha: sha });
  await app.issues.listEvents(issue);
  await app.issues.listForRepo({ ...at, state: "all" });
}

async function workers({ app }) {
  const workflow = { ...at, workflow_id: "legion.yml" };
  await app.actions.getWorkflow(workflow);
  for (const stop of ["cancelWorkflowRun", "forceCancelWorkflowRun"]) {
    const request = { ...workflow, ref: "main", inputs: { job: stop }, return_run_details: true };
    const { data } = await app.actions.createWorkflowDispatch(request);
    await app.actions[stop]({ ...at, run_id: data.workflow_run_id });
  }
  await app.actions.listWorkflowRuns({ ...workflow, created: ">=2020-01-01" });
}

async function relations({ app, writer }) {
  const parent = (await writer.issues.create({ ...at, title: "Whole" })).data;
  const child = (await writer.issues.create({ ...at, title: "Part" })).data;
  const on = ({ number }, route, fields) =>
    app.request(route.replace(" ", " /repos/{owner}/{repo}/issues/{issue_number}/"), {
      ...at,
      issue_number: number,
      ...fields,
    });
  await on(parent, "POST sub_issues", { sub_issue_id: child.id });
  await on(parent, "GET sub_issues");
  await on(child, "GET parent");
  await on(parent, "POST dependencies/blocked_by", { issue_id: child.id });
  await on(parent, "GET dependencies/blocked_by");
  await on(child, "GET dependencies/blocking");
  await on(parent, "DELETE dependencies/blocked_by/{issue_id}", { issue_id: child.id });
}

async function people({ app, admin, writer, installation_id }) {
  const membership = { org: "acme", team_slug: "owners", username: "writer" };
  await admin.teams.addOrUpdateMembershipForUserInOrg(membership);
  await app.teams.getMembershipForUserInOrg(membership);
  await writer.apps.listInstallationsForAuthenticatedUser();
  await writer.apps.listInstallationReposForAuthenticatedUser({ installation_id });
}

/** Comes last, since the App is new afterwards. */
async function registration({ github, jwt, client }) {
  const url = `${github.apiUrl}/nowhere`;
  const manifest = JSON.stringify({ url, hook_attributes: { url }, redirect_url: url });
  const form = { method: "POST", body: new URLSearchParams({ manifest, confirmed: "" }), redirect: "manual" };
  const { headers } = await fetch(`${github.apiUrl}/settings/apps/new`, form);
  await client().apps.createFromManifest({ code: new URL(headers.get("location")).searchParams.get("code") });
  await jwt.apps.getWebhookConfigForApp();
  await jwt.apps.updateWebhookConfigForApp({ data: { url } });
  await jwt.apps.redeliverWebhookDelivery({ delivery_id: (await jwt.apps.listWebhookDeliveries()).data[0].id });
  await fetch(`${github.apiUrl}/apps/legion/installations/new`, { method: "POST" });
}

test("every route of the sandbox answers as GitHub's description says", async () => {
  const exchanges = [];
  const world = await aGitHub({
    // The tour's webhooks come back to this same server.
    onExchange: (exchange) => exchange.url !== "/nowhere" && exchanges.push(exchange),
    rules: [{ type: "pull_request" }, { type: "required_status_checks" }],
    runner: {
      checkNames: () => ["pytest"],
      check: async () => ({ conclusion: "failure", log: "no" }),
      work: untilAborted,
    },
  });
  for (const tour of [accounts, contents, issues, pulls, workers, relations, people, registration]) await tour(world);

  expect.soft(exchanges.flatMap(openApi.problems)).toEqual([]);
  expect.soft([...new Set(world.github.deliveries.flatMap(openApi.deliveryProblems))]).toEqual([]);
  const visited = new Set(exchanges.map(({ route }) => route));
  expect(ROUTES.map(({ name }) => name).filter((name) => !visited.has(name) && !name.includes(" /login/"))).toEqual([]);
});

test("a broken route, query, request, status, reply or webhook is caught", async () => {
  const exchanges = [];
  const { app, github } = await aGitHub({ onExchange: (exchange) => exchanges.push(exchange) });
  await app.issues.create({ ...at, title: "Goal" });
  const good = exchanges.at(-1);
  const problemsWith = (change) => openApi.problems({ ...good, ...change }).join();

  expect(problemsWith({})).toBe("");
  expect(problemsWith({ route: "POST /tickets" })).toContain("no such route");
  expect(problemsWith({ url: `${good.url}?colour=red` })).toContain("query colour");
  expect(problemsWith({ body: {} })).toContain("required property 'title'");
  expect(problemsWith({ status: 200 })).toContain("status 200");
  expect(problemsWith({ reply: { ...good.reply, number: null } })).toContain("reply/number must be integer");
  expect(problemsWith({ reply: { ...good.reply, user: { login: "x" } } })).toContain("reply/user must have");
  const [opened] = github.deliveries;
  const payload = { ...opened.payload, issue: { number: 1 } };
  expect(openApi.deliveryProblems({ ...opened, payload }).join()).toContain("/issue must have required property");
});
