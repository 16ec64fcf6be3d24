import { expect, test } from "vitest";
import { aGitHub, at, statusOf } from "./github-fixture.ts";

test.each([
  { merge_method: "merge", parents: 2, message: "Title\n\nBody" },
  { merge_method: "squash", parents: 1, message: "Title\n\nBody" },
  { merge_method: "rebase", parents: 1, message: "Change" },
])("a $merge_method lands the exact head once and closes its issue", async ({ merge_method, parents, message }) => {
  const { app, commit, openPull } = await aGitHub();
  await app.issues.create({ ...at, title: "Goal" });
  const { pull, sha } = await openPull("work/1", { "a.txt": "new\n" }, { body: "Closes #1" });
  const moved = await commit("main", { "c.txt": "c\n" });
  const request = { ...pull, sha, merge_method, commit_title: "Title", commit_message: "Body" };

  expect(await statusOf(app.pulls.merge({ ...request, sha: moved }))).toBe(409);
  await app.pulls.merge(request);
  expect(await statusOf(app.pulls.merge(request))).toBe(405);
  const { data } = await app.repos.getCommit({ ...at, ref: "main" });
  expect(data).toMatchObject({ commit: { message }, parents: { length: parents, 0: { sha: moved } } });
  expect(data.files).toMatchObject([{ filename: "a.txt" }]);
  expect((await app.issues.get({ ...at, issue_number: 1 })).data.state_reason).toBe("completed");
});

test("mergeability is unknown at first, and a conflict starts no CI", async () => {
  const { app, commit, openPull } = await aGitHub({ runner: { checkNames: () => ["pytest"] } });
  const { pull } = await openPull();
  const look = async () => (await app.pulls.get(pull)).data.mergeable;
  expect([await look(), await look()]).toEqual([null, true]);
  await commit("main", { "a.txt": "one\nthree\n" });
  expect([await look(), await look()]).toEqual([null, false]);

  const ref = await commit("work/1", { "c.txt": "c" });
  expect((await app.checks.listForRef({ ...at, ref })).data.total_count).toBe(0);
  expect(await statusOf(app.pulls.merge(pull))).toBe(405);
  expect(await statusOf(app.repos.merge({ ...at, base: "work/1", head: "main" }))).toBe(409);
  expect(await statusOf(app.pulls.create({ ...at, head: "work/1", base: "main", title: "Again" }))).toBe(422);
});

test("a review is refused whole for self-approval or an anchor outside the diff", async () => {
  const { app, openPull } = await aGitHub();
  const { pull } = await openPull();
  const review = (event, ...comments) => statusOf(app.pulls.createReview({ ...pull, event, body: "Seen", comments }));
  const inside = { path: "a.txt", start_line: 1, line: 2, body: "Here" };

  expect(await review("APPROVE")).toBe(422);
  expect(await review("COMMENT", inside, { ...inside, line: 3 })).toBe(422);
  expect(await review("COMMENT", { ...inside, path: "src/b.txt" })).toBe(422);
  expect(await review("COMMENT", inside)).toBe(200);
  expect((await app.pulls.listReviewComments(pull)).data).toHaveLength(1);
});

test("each rule holds the merge back until it is met", async () => {
  const reviews = {
    require_code_owner_review: true,
    required_review_thread_resolution: true,
    dismiss_stale_reviews_on_push: true,
  };
  const checks = { required_status_checks: [{ context: "pytest" }], strict_required_status_checks_policy: true };
  const { app, admin, writer, ci, commit, openPull, tip } = await aGitHub({
    files: { CODEOWNERS: "* @writer\n/a.txt @admin\n" },
    rules: [
      { type: "pull_request", parameters: { ...reviews, required_approving_review_count: 1 } },
      { type: "required_linear_history" },
    ],
    hiddenRules: [{ type: "required_status_checks", parameters: checks }],
  });
  const { pull, id } = await openPull("work/1", { "a.txt": "new\n" }, { draft: true });
  const merge = () => app.pulls.merge({ ...pull, merge_method: "squash" });
  const look = async () => {
    const { repository } = await app.graphql(`{ repository(owner: "acme", name: "shop") { pullRequest(number: 1) {
      reviewDecision
      reviewThreads(first: 5) { nodes { id } }
      reviewRequests(first: 5) { nodes { asCodeOwner requestedReviewer { ... on User { login } } } } } } }`);
    return repository.pullRequest;
  };

  await expect(merge()).rejects.toThrow("draft");
  await app.graphql(`mutation { markPullRequestReadyForReview(input: {pullRequestId: "${id}"}) { clientMutationId } }`);
  await expect(merge()).rejects.toThrow("1 approving review");
  await writer.pulls.createReview({ ...pull, event: "APPROVE", comments: [{ path: "a.txt", line: 1, body: "Why?" }] });
  await expect(merge()).rejects.toThrow("code owner review from admin");
  expect((await look()).reviewRequests.nodes).toEqual([{ asCodeOwner: true, requestedReviewer: { login: "admin" } }]);
  await admin.pulls.createReview({ ...pull, event: "APPROVE" });
  await commit("work/1", { "a.txt": "newer\n" });
  expect((await look()).reviewDecision).toBe("REVIEW_REQUIRED");
  await admin.pulls.createReview({ ...pull, event: "APPROVE" });
  await expect(merge()).rejects.toThrow("conversation");
  const [thread] = (await look()).reviewThreads.nodes;
  await app.graphql(`mutation { resolveReviewThread(input: {threadId: "${thread.id}"}) { clientMutationId } }`);
  await admin.repos.createOrUpdateFileContents({ ...at, path: "c.txt", message: "Move", content: "" });
  await expect(merge()).rejects.toThrow("not up to date");
  await app.pulls.updateBranch(pull);
  await expect(merge()).rejects.toThrow('"pytest" is expected');
  await ci.checks.create({ ...at, name: "pytest", head_sha: await tip("work/1"), conclusion: "success" });
  await expect(app.pulls.merge(pull)).rejects.toThrow("Merge commits are not allowed");
  expect((await merge()).data.merged).toBe(true);
});
