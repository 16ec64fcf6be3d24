import type { Comment, Person, Tracker } from "../trackers/tracker.ts";

/** What a verified webhook says. It only wakes a task; the ticket is read again before anything is decided. */
export type LinearEvent =
  { kind: "issue"; issueId: string; labelsAdded: string[] } | { kind: "comment"; issueId: string; comment: Comment };

export interface TicketRef {
  id: string;
  teamKey: string;
}

/** One Linear workspace, as the rest of the App sees it. */
export interface LinearWorkspace {
  /**
   * Checks the signature and the time, and makes no request. Throws `UserError` on a bad one.
   * `event` is undefined for what Legion ignores. `id` is the same for a repeat of the same delivery.
   */
  receive(body: Buffer, headers: Record<string, string | string[] | undefined>): { id: string; event?: LinearEvent };
  tracker(issueId: string): Tracker;
  locate(issueId: string): Promise<TicketRef | undefined>;
  /** The open tickets that carry the label. */
  labelled(label: string): Promise<TicketRef[]>;
  /** A webhook names only a user's id. Undefined when there is no such active user. */
  person(userId: string): Promise<Person | undefined>;
}
