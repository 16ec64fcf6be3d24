import { digest } from "../../digest.ts";
import { APPROVED_LABEL, NEEDS_APPROVAL, NEEDS_INPUT } from "../../engine/labels.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import type { Prompt } from "../../trackers/linear/workspace.ts";
import type { Comment, Issue } from "../../trackers/tracker.ts";

/** A GitHub issue or pull request, or a Linear ticket. */
export type Subject =
  { service: "github"; repo: RepositoryRef; number: number; isPull: boolean } | { service: "linear"; issueId: string };

/** What is kept of an event: where to look, never what to conclude. Only a comment's first text cannot be read again. */
export type Signal = {
  sender?: string;
  /** From the sweep, which also finds what Legion changed itself. A task that has seen this need not be woken. */
  gist?: string;
} & (
  | { kind: "labelled"; subject: Subject }
  | { kind: "comment"; subject: Subject; comment: Comment }
  | { kind: "changed"; subject: Subject }
  /** From a replica that lost its hold on an event, whose answer to it may have landed beside another's. */
  | { kind: "stalled"; subject: Subject }
  | { kind: "delegated"; subject: Subject }
  | { kind: "session"; subject: Subject; sessionId: string }
  | { kind: "prompt"; subject: Subject; prompt: Prompt }
  | { kind: "revoked"; organizationId: string }
  | { kind: "checked"; repo: RepositoryRef; sha: string }
  | { kind: "merge-group"; repo: RepositoryRef; number: number; sha: string }
  | { kind: "job-ended"; repo: RepositoryRef; title: string; runId: string }
  | { kind: "config-changed"; repo: RepositoryRef }
  | { kind: "installed"; repo: RepositoryRef }
  | { kind: "uninstalled"; installationId: number; repoIds?: number[] }
);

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
