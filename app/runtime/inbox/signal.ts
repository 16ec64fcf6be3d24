import { digest } from "../../digest.ts";
import { APPROVED_LABEL, NEEDS_APPROVAL, NEEDS_INPUT } from "../../engine/labels.ts";
import type { Fact } from "../../engine/ledger.ts";
import type { RepoApi } from "../../github/app.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import type { IssueRef } from "../../store/tasks.ts";
import type { Comment, Issue, Service } from "../../trackers/tracker.ts";

/** A GitHub issue or pull request, or another tracker's ticket. */
export type Subject =
  { service: "github"; repo: RepositoryRef; number: number; isPull: boolean } | { service: Service; issueId: string };

/** What can be signalled, by kind. Each feature adds its own. */
export interface Signals {
  labelled: { subject: Subject };
  comment: { subject: Subject; comment: Comment };
  changed: { subject: Subject };
  /** From a replica that lost its hold on an event, whose answer to it may have landed beside another's. */
  stalled: { subject: Subject };
  checked: { repo: RepositoryRef; sha: string };
  "merge-group": { repo: RepositoryRef; number: number; sha: string };
  "job-ended": { repo: RepositoryRef; title: string; runId: string };
  "config-changed": { repo: RepositoryRef };
}

/** What is kept of an event: where to look, never what to conclude. Only a comment's first text cannot be read again. */
export type Signal = { [Kind in keyof Signals]: { kind: Kind } & Signals[Kind] }[keyof Signals] & {
  sender?: string;
  /** The issue's fingerprint, from the sweep. A task that has seen the same one need not be woken. */
  gist?: string;
};

/** A signal whose id is already in the inbox is dropped. */
export interface InboxEvent {
  id: string;
  signal: Signal;
}

/** A comment is known by its own id, so that it counts once whether a webhook or the sweep brings it. */
export function commentEvent(subject: Subject, comment: Comment): InboxEvent | undefined {
  if (comment.byLegion || comment.author?.bot !== false) return undefined;
  return { id: `comment:${subject.service}:${comment.id}`, signal: { kind: "comment", subject, comment } };
}

/**
 * A digest of what a task goes by in its issue, which Legion's own comments and labels leave as it is.
 * There is none while the issue is labelled as approved: it matters when that was done, which the issue does not show.
 */
export function fingerprintOf({ title, body, open, labels, blocked }: Issue): string | undefined {
  if (labels.includes(APPROVED_LABEL)) return undefined;
  const others = labels.filter((label) => label !== NEEDS_APPROVAL && label !== NEEDS_INPUT);
  return digest(title, body, open, others.sort(), blocked);
}

/** Where a comment was written. `issue_ref` is the pull request's number when `onPull` is set. */
export interface Origin extends IssueRef {
  api: RepoApi;
  onPull: boolean;
  /** For a Linear ticket with no open task, every repository that it may go to. `api` is of the first. */
  choices?: string[];
}

export interface Start {
  trigger: string;
  fact: Fact<"start">;
}
