import type { Comment, Issue, IssueEvent, Label, Repo } from "../state.ts";
import { apiUrl, association, links, nodeId, userShape, viaApp, webUrl } from "./accounts.ts";

export const REACTIONS = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"] as const;

export function issuePage(repo: Repo, issue: Issue): string {
  return `${webUrl(repo)}/${repo.pulls.has(issue.number) ? "pull" : "issues"}/${issue.number}`;
}

export function labelShape(repo: Repo, label: Label) {
  const url = `${apiUrl(repo)}/labels/${encodeURIComponent(label.name)}`;
  return { ...label, node_id: nodeId("LA", label.id), url, default: false, archived_at: null, archived_by: null };
}

export function reactionsShape(url: string, reactions: Comment["reactions"]) {
  const counts = REACTIONS.map((name) => [name, reactions.filter(({ content }) => content === name).length]);
  return { url: `${url}/reactions`, total_count: reactions.length, ...Object.fromEntries(counts) };
}

/** What an issue and a pull request have in common. */
export function conversationShape(repo: Repo, issue: Issue) {
  return {
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    user: userShape(repo.hub, issue.user),
    author_association: association(issue.user),
    labels: issue.labels.map((label) => labelShape(repo, label)),
    html_url: issuePage(repo, issue),
    comments_url: `${apiUrl(repo)}/issues/${issue.number}/comments`,
    ...{ assignee: null, assignees: [], milestone: null, locked: false, active_lock_reason: null },
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
  };
}

export function commentCount(repo: Repo, issue: Issue): number {
  return repo.comments.filter((comment) => comment.issue === issue).length;
}

export function issueShape(repo: Repo, issue: Issue) {
  const url = `${apiUrl(repo)}/issues/${issue.number}`;
  const pull = repo.pulls.get(issue.number);
  return {
    id: issue.id,
    node_id: pull ? nodeId("PR", pull.id) : nodeId("I", issue.id),
    url,
    ...conversationShape(repo, issue),
    ...links(url, { events: "/events", labels: "/labels{/name}", timeline: "/timeline" }),
    repository_url: apiUrl(repo),
    state_reason: issue.stateReason,
    closed_by: issue.closedBy && userShape(repo.hub, issue.closedBy),
    comments: commentCount(repo, issue),
    reactions: reactionsShape(url, []),
    issue_dependencies_summary: dependencySummary(repo, issue),
    ...(pull && {
      draft: pull.draft,
      pull_request: {
        url: `${apiUrl(repo)}/pulls/${issue.number}`,
        ...links(issuePage(repo, issue), { html: "", diff: ".diff", patch: ".patch" }),
        merged_at: pull.merge?.at ?? null,
      },
    }),
  };
}

export function commentShape(repo: Repo, comment: Comment) {
  const url = `${apiUrl(repo)}/issues/comments/${comment.id}`;
  return {
    id: comment.id,
    node_id: nodeId("IC", comment.id),
    url,
    html_url: `${issuePage(repo, comment.issue)}#issuecomment-${comment.id}`,
    issue_url: `${apiUrl(repo)}/issues/${comment.issue.number}`,
    body: comment.body,
    user: userShape(repo.hub, comment.user),
    author_association: association(comment.user),
    performed_via_github_app: viaApp(repo.hub, comment.user),
    reactions: reactionsShape(url, comment.reactions),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}

export function reactionShape(repo: Repo, { id, content, user, createdAt }: Comment["reactions"][number]) {
  return { id, node_id: nodeId("REA", id), content, user: userShape(repo.hub, user), created_at: createdAt };
}

export function eventShape(repo: Repo, event: IssueEvent) {
  return {
    id: event.id,
    node_id: nodeId("E", event.id),
    url: `${apiUrl(repo)}/issues/events/${event.id}`,
    event: event.event,
    actor: userShape(repo.hub, event.actor),
    commit_id: event.commit ?? null,
    commit_url: event.commit ? `${apiUrl(repo)}/commits/${event.commit}` : null,
    performed_via_github_app: viaApp(repo.hub, event.actor),
    created_at: event.createdAt,
    ...event.details,
  };
}

function dependencySummary(repo: Repo, issue: Issue) {
  const blockers = issue.blockedBy ?? [];
  const blocked = repo.issues.filter((other) => other.blockedBy?.includes(issue));
  const open = (issues: Issue[]) => issues.filter(({ state }) => state === "open").length;
  return {
    blocked_by: open(blockers),
    total_blocked_by: blockers.length,
    blocking: open(blocked),
    total_blocking: blocked.length,
  };
}
