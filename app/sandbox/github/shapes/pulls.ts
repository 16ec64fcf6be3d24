import { changesOf, commitsOf, testMerge } from "../pulls/compare.ts";
import { mergeState } from "../pulls/rules.ts";
import { openPulls, type Pull, type Repo, type Review, type ReviewComment } from "../state.ts";
import { apiUrl, association, links, nodeId, repoShape, userShape } from "./accounts.ts";
import { lineCounts } from "./git.ts";
import { commentCount, conversationShape, issuePage, reactionsShape } from "./issues.ts";

const pullUrl = (repo: Repo, pull: Pull) => `${apiUrl(repo)}/pulls/${pull.issue.number}`;

function hrefs(targets: Record<string, string>) {
  return Object.fromEntries(Object.entries(targets).map(([name, href]) => [name, { href }]));
}

/** A pull request as lists give it, without mergeability or counts. */
export function pullSummaryShape(repo: Repo, pull: Pull) {
  const { hub } = repo;
  const url = pullUrl(repo, pull);
  const issueUrl = `${apiUrl(repo)}/issues/${pull.issue.number}`;
  const page = issuePage(repo, pull.issue);
  const related = {
    html: page,
    issue: issueUrl,
    comments: `${issueUrl}/comments`,
    commits: `${url}/commits`,
    review_comments: `${url}/comments`,
    review_comment: `${apiUrl(repo)}/pulls/comments{/number}`,
    statuses: `${apiUrl(repo)}/statuses/${pull.head.sha}`,
  };
  const home = { repo: repoShape(repo), user: userShape(hub, repo.owner) };
  const side = ({ ref, sha }: Pull["head"]) => ({ label: `${repo.owner.login}:${ref}`, ref, sha, ...home });
  return {
    id: pull.id,
    node_id: nodeId("PR", pull.id),
    url,
    ...conversationShape(repo, pull.issue),
    ...links("", { ...related, diff: `${page}.diff`, patch: `${page}.patch` }),
    _links: hrefs({ self: url, ...related }),
    head: side(pull.head),
    base: side(pull.base),
    draft: pull.draft,
    merged_at: pull.merge?.at ?? null,
    merge_commit_sha: pull.merge?.sha ?? repo.git.refs.get(`refs/pull/${pull.issue.number}/merge`) ?? null,
    requested_reviewers: pull.requested.map(({ user }) => userShape(hub, user)),
    requested_teams: [],
    auto_merge: null,
  };
}

export function pullShape(repo: Repo, pull: Pull) {
  const known = pull.looked && pull.issue.state === "open";
  const mergeable = known ? testMerge(repo, pull) !== undefined : null;
  const changes = changesOf(repo, pull);
  return {
    ...pullSummaryShape(repo, pull),
    mergeable,
    rebaseable: mergeable,
    mergeable_state: known ? mergeState(repo, pull) : "unknown",
    merged: pull.merge !== undefined,
    merged_by: pull.merge ? userShape(repo.hub, pull.merge.by) : null,
    maintainer_can_modify: false,
    comments: commentCount(repo, pull.issue),
    review_comments: pull.comments.length,
    commits: commitsOf(repo, pull).length,
    changed_files: changes.length,
    ...lineCounts(changes),
  };
}

/** The open pull requests whose head is `sha`, as checks and runs name them. */
export function pullsAt(repo: Repo, sha: string) {
  const home = { id: repo.id, url: apiUrl(repo), name: repo.name };
  return openPulls(repo)
    .filter((pull) => pull.head.sha === sha)
    .map((pull) => ({
      id: pull.id,
      number: pull.issue.number,
      url: pullUrl(repo, pull),
      head: { ...pull.head, repo: home },
      base: { ...pull.base, repo: home },
    }));
}

export function reviewShape(repo: Repo, pull: Pull, review: Review) {
  const html = `${issuePage(repo, pull.issue)}#pullrequestreview-${review.id}`;
  return {
    id: review.id,
    node_id: nodeId("PRR", review.id),
    user: userShape(repo.hub, review.user),
    author_association: association(review.user),
    body: review.body,
    state: review.state,
    commit_id: review.commit,
    html_url: html,
    pull_request_url: pullUrl(repo, pull),
    _links: hrefs({ html, pull_request: pullUrl(repo, pull) }),
    ...(review.state !== "PENDING" && { submitted_at: review.submittedAt }),
  };
}

export function reviewCommentShape(repo: Repo, pull: Pull, comment: ReviewComment) {
  const { review } = comment;
  const url = `${apiUrl(repo)}/pulls/comments/${comment.id}`;
  const html = `${issuePage(repo, pull.issue)}#discussion_r${comment.id}`;
  return {
    id: comment.id,
    node_id: nodeId("PRRC", comment.id),
    url,
    html_url: html,
    pull_request_url: pullUrl(repo, pull),
    _links: hrefs({ self: url, html, pull_request: pullUrl(repo, pull) }),
    pull_request_review_id: review.id,
    ...(comment.replyTo && { in_reply_to_id: comment.replyTo }),
    body: comment.body,
    user: userShape(repo.hub, review.user),
    author_association: association(review.user),
    path: comment.path,
    diff_hunk: comment.hunk,
    subject_type: "line",
    side: comment.side,
    start_side: comment.startLine === null ? null : comment.side,
    ...{ line: comment.line, original_line: comment.line },
    ...{ start_line: comment.startLine, original_start_line: comment.startLine },
    ...{ position: comment.position, original_position: comment.position },
    ...{ commit_id: review.commit, original_commit_id: review.commit },
    reactions: reactionsShape(url, []),
    created_at: review.submittedAt,
    updated_at: review.submittedAt,
  };
}
