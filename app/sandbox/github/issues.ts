import { found } from "./replies.ts";
import { issueShape, labelShape } from "./shapes/issues.ts";
import { pullShape } from "./shapes/pulls.ts";
import { type Issue, type IssueEvent, type Label, type Repo, timestamp, type User } from "./state.ts";
import { emit } from "./webhooks.ts";

/** Someone acting on an issue, or on the issue side of a pull request. */
export interface Act {
  repo: Repo;
  issue: Issue;
  actor: User;
}

export function findIssue(repo: Repo, number: string | number): Issue {
  return found(repo.issues[Number(number) - 1]);
}

export function addIssue(repo: Repo, fields: Pick<Issue, "title" | "body" | "user">): Issue {
  const now = timestamp(repo.hub);
  const issue: Issue = {
    ...fields,
    id: repo.hub.nextId(),
    number: repo.issues.length + 1,
    state: "open",
    stateReason: null,
    labels: [],
    events: [],
    createdAt: now,
    updatedAt: now,
    closedAt: null,
    closedBy: null,
  };
  repo.issues.push(issue);
  return issue;
}

/** Sends the `issues` event, or for a pull request the `pull_request` one. */
export function announce({ repo, issue, actor }: Act, action: string, extra: Record<string, unknown> = {}): void {
  issue.updatedAt = timestamp(repo.hub);
  const pull = repo.pulls.get(issue.number);
  if (pull)
    emit(repo, "pull_request", actor, { action, number: issue.number, pull_request: pullShape(repo, pull), ...extra });
  else emit(repo, "issues", actor, { action, issue: issueShape(repo, issue), ...extra });
}

export function record({ repo, issue, actor }: Act, event: string, more: Partial<IssueEvent> = {}): void {
  issue.events.push({ id: repo.hub.nextId(), event, actor, createdAt: timestamp(repo.hub), details: {}, ...more });
}

export function edit(act: Act, { title, body }: { title?: string; body?: string | null }): void {
  const { issue } = act;
  const changes: Record<string, { from: string }> = {};
  if (title !== undefined && title !== issue.title) {
    changes.title = { from: issue.title };
    record(act, "renamed", { details: { rename: { from: issue.title, to: title } } });
    issue.title = title;
  }
  if (body !== undefined && (body || null) !== issue.body) {
    changes.body = { from: issue.body ?? "" };
    issue.body = body || null;
    issue.lastEdit = { at: timestamp(act.repo.hub), by: act.actor };
  }
  if (Object.keys(changes).length > 0) announce(act, "edited", { changes });
}

export function close(act: Act, { reason, commit }: { reason?: string | null; commit?: string } = {}): void {
  const { repo, issue, actor } = act;
  if (issue.state === "closed") return;
  issue.state = "closed";
  issue.stateReason = repo.pulls.has(issue.number) ? null : (reason ?? "completed");
  issue.closedAt = timestamp(repo.hub);
  issue.closedBy = actor;
  record(act, "closed", { commit, details: { state_reason: issue.stateReason } });
  announce(act, "closed");
}

export function reopen(act: Act): void {
  const { issue } = act;
  if (issue.state === "open") return;
  issue.state = "open";
  issue.stateReason = "reopened";
  issue.closedAt = null;
  issue.closedBy = null;
  record(act, "reopened");
  announce(act, "reopened");
}

const CLOSING =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:\S+?\/([\w.-]+\/[\w.-]+)\/issues\/|([\w.-]+\/[\w.-]+)?#)(\d+)\b/gi;

/** Closes the issues that `text` names after a closing keyword. */
export function closeMentioned(repo: Repo, { text, actor, commit }: { text: string; actor: User; commit?: string }) {
  for (const [, linked, named, number] of text.matchAll(CLOSING)) {
    const issue = repo.issues[Number(number) - 1];
    const here = (linked ?? named ?? repo.fullName).toLowerCase() === repo.fullName.toLowerCase();
    if (issue && here && !repo.pulls.has(issue.number)) close({ repo, issue, actor }, { commit });
  }
}

export function findLabel(labels: Label[], name: string): Label | undefined {
  return labels.find((label) => label.name.toLowerCase() === name.toLowerCase());
}

/** GitHub creates a label on its first use. */
export function ensureLabel(repo: Repo, name: string): Label {
  const label = findLabel(repo.labels, name) ?? { id: repo.hub.nextId(), name, color: "ededed", description: "" };
  if (!repo.labels.includes(label)) repo.labels.push(label);
  return label;
}

export function announceLabel(act: Act, action: "labeled" | "unlabeled", label: Label): void {
  record(act, action, { details: { label: { name: label.name, color: label.color } } });
  announce(act, action, { label: labelShape(act.repo, label) });
}

export function setLabels(act: Act, names: string[]): void {
  const { repo, issue } = act;
  const before = issue.labels;
  issue.labels = [...new Set(names.map((name) => ensureLabel(repo, name)))];
  for (const label of before) if (!issue.labels.includes(label)) announceLabel(act, "unlabeled", label);
  for (const label of issue.labels) if (!before.includes(label)) announceLabel(act, "labeled", label);
}
