import { RateLimited } from "../errors.ts";

/** A tracker's name. `github` is also where every pull request is. */
export type Service = string;

export interface Person {
  /** A GitHub login, or a Linear user's id. */
  id: string;
  /** What to call them in a report. */
  name: string;
  email?: string;
  bot: boolean;
}

export interface Issue {
  /** What people call it: `#12` or `ENG-123`. */
  key: string;
  title: string;
  /** As stored, hidden text included. */
  body: string;
  url: string;
  open: boolean;
  /** In lower case. */
  labels: string[];
  /** An open issue blocks it. */
  blocked?: boolean;
  /** It is delegated to Legion. */
  delegated?: boolean;
  /** From 0, for none, to 4, for urgent. */
  urgency?: number;
  /** It has been transferred to another repository, and is no longer open in this one. */
  movedTo?: { owner: string; repo: string; number: number; url: string };
  /** It cannot be found, and this is what is remembered of it. */
  gone?: boolean;
  /** The tracker cannot be reached, and this is the issue as it was last seen. */
  stale?: boolean;
}

export interface Comment {
  id: string;
  /** Grows with time across all of one service's threads: GitHub's comment id, or Linear's creation time. */
  position: number;
  createdAt: number;
  body: string;
  url: string;
  author: Person | undefined;
  byLegion: boolean;
  edited: boolean;
  editedAt?: number;
  /** A moderator has folded it away. */
  hidden?: boolean;
  /** The comment that it is filed under. */
  parentId?: string;
  /** For a pull request review or one of its inline comments: the commit that its author was looking at. */
  reviewedSha?: string;
}

export interface LabelEvent {
  /** Grows with time among one issue's label events. */
  position: number;
  at: number;
  /** In lower case. */
  label: string;
  by: Person | undefined;
}

export interface Blocker {
  key: string;
  url: string;
}

/** An issue as the tracker stored it, which may differ from the text that was sent. */
export interface Written extends Pick<Issue, "key" | "url" | "title" | "body"> {
  /** A GitHub issue's number, or a Linear ticket's id. */
  ref: string;
}

export interface NewChild extends Written {
  /** Why the tracker would not file it under its parent. */
  unlinked?: string;
}

/** One issue's place among others. Every write but `createChild` is safe to repeat. */
export interface Relations {
  createChild(key: string, text: { title: string; body: string }): Promise<NewChild>;
  /** The child that `createChild` made with this key, if it did. */
  findChild(key: string): Promise<NewChild | undefined>;
  rewrite(text: { title: string; body: string }): Promise<Written>;
  /** The open issues that block this one. */
  blockers(): Promise<Blocker[]>;
  /** By `ref`. If the tracker refuses one, that may be thrown only once the others are written. */
  setBlockers(change: { add: string[]; remove: string[] }): Promise<void>;
  /** Closes it as not planned. */
  drop(): Promise<void>;
  /** Where a late `createChild` can make a second issue: closes each with one of these keys, but for the one kept. */
  closeStrays?(children: { key: string; kept: string | undefined }[]): Promise<void>;
}

export type TicketStatus = "started" | "review" | "done" | "stopped";

type NamedStates = Partial<Record<TicketStatus, string>>;

/** The statuses that a repository prefers to those which their types suggest, for every team and by team key. */
export interface StateNames {
  states: NamedStates;
  teams: Record<string, NamedStates>;
}

export interface Choice {
  label: string;
  value: string;
}

/** What a post is to its reader, for a tracker that shows questions and answers apart from other comments. */
export type Manner = { type: "elicitation"; choices: Choice[] } | { type: "response" };

export type Activity =
  | ({ body: string } & (Manner | { type: "thought"; ephemeral?: boolean } | { type: "error" }))
  | { type: "action"; action: string; parameter: string };

export interface Outline {
  plan: { content: string; status: "pending" | "inProgress" | "completed" | "canceled" }[];
  links: { label: string; url: string }[];
}

/** A conversation with Legion as the tracker's agent. Every write is safe to repeat. */
export interface Session {
  id: string;
  /** Questions asked from this position on were asked here. */
  since: number;
  /** Each key is said once on an issue, whatever the session. */
  say(key: string, activity: Activity): Promise<void>;
  outline(outline: Outline): Promise<void>;
}

/** A place where people and Legion write: an issue, a ticket or a pull request. */
export interface Thread {
  readonly service: Service;
  /** The longest comment that Legion sends here, in characters. */
  readonly maxLength: number;
  /** All of them, oldest first. */
  comments(): Promise<Comment[]>;
  /** Posts the body with an invisible mark of `key`. */
  post(key: string, body: string, manner?: Manner): Promise<Comment>;
  /** Legion's own comments that carry this key, oldest first. */
  find(key: string): Promise<Comment[]>;
  /** Returns false when someone has deleted the comment. */
  edit(id: string, key: string, body: string): Promise<boolean>;
  remove(id: string): Promise<void>;
  /** Safe to repeat. */
  react(id: string, reaction: "accepted" | "confused"): Promise<void>;
}

/** One issue in GitHub, or one ticket in Linear. Every write but `post` is safe to repeat. */
export interface Tracker extends Thread {
  readonly relations: Relations;
  /** The one that a person who may direct Legion last joined. */
  session?(): Promise<Session | undefined>;
  /** Undefined once it is deleted. */
  read(): Promise<Issue | undefined>;
  /** Each time a label was added, oldest first. */
  labelEvents(): Promise<LabelEvent[]>;
  setLabels(change: { add: string[]; remove: string[] }): Promise<void>;
  /** `done` closes the issue. The other stages matter only where issues have a status. */
  moveTo(stage: TicketStatus, names?: StateNames): Promise<void>;
  /** Opens it again once its work has been undone. */
  reopen?(): Promise<void>;
  linkPull(pull: { url: string; title: string }): Promise<void>;
}

/** The tracker cannot be used just now, and may be again later. */
export class TrackerDown extends Error {}

/** A tracker's rate limit which, unlike GitHub's, leaves the rest of the work possible. */
export class TrackerLimited extends RateLimited {}

export function isOutage(error: unknown): boolean {
  return error instanceof TrackerDown || error instanceof TrackerLimited;
}

/** For `catch`: turns an outage into undefined, and throws anything else again. */
export function unlessOutage(error: unknown): undefined {
  if (isOutage(error)) return undefined;
  throw error;
}

// A pressed button comes back as plain words, so each value is a command's name.

export const APPROVAL_CHOICES: Choice[] = [{ label: "Approve", value: "approve" }];

export const ESCALATION_CHOICES: Choice[] = [
  { label: "Retry", value: "retry" },
  { label: "Cancel", value: "cancel" },
];

/** The marks of the comments that `replyOnce` posts. No ledger names them, so any one copy will do. */
const REPLY_MARK = /^<!-- legion:(reply:.+|refused:.*|dropped) -->\n/;

export async function replyOnce(thread: Thread, key: string, body: string, manner?: Manner): Promise<void> {
  if ((await thread.find(key)).length === 0) await thread.post(key, body, manner);
}

/** After a replica stalled, leaves the first of each reply on a GitHub thread. */
export async function removeRepeatedReplies(thread: Thread): Promise<void> {
  const seen = new Set<string>();
  for (const { id, byLegion, body } of await thread.comments()) {
    const mark = byLegion && REPLY_MARK.exec(body)?.[0];
    if (mark && seen.has(mark)) await thread.remove(id);
    if (mark) seen.add(mark);
  }
}
