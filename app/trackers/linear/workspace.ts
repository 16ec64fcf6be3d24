import type { Services } from "../../runtime/services.ts";
import { readMeta } from "../../store/meta.ts";
import type { Db } from "../../store/schema.ts";
import type { Background } from "../background.ts";
import type { Activity, Comment, Person, Tracker } from "../tracker.ts";
import type { Guidance } from "./guidance.ts";
import { LOCKOUT_KEY, type Lockout } from "./lockout.ts";

/** A person's message in an agent session. */
export interface Prompt {
  id: string;
  sessionId: string;
  /** They pressed Linear's stop button. */
  stop: boolean;
  comment: Comment;
}

/** What a verified webhook says. It only wakes a task; the ticket is read again before anything is decided. */
export type LinearEvent =
  | { kind: "issue"; issueId: string; labelsAdded: string[] }
  | { kind: "comment"; issueId: string; comment: Comment }
  | { kind: "session"; issueId: string; sessionId: string }
  | { kind: "prompt"; issueId: string; prompt: Prompt }
  | { kind: "revoked"; organizationId: string };

export interface TicketRef {
  id: string;
  teamKey: string;
  project?: string;
  labels: string[];
}

export interface Watch {
  since: number;
  /** Tickets with this label count, watched or not, as do those delegated to Legion. */
  label: string;
  /** Lists tickets however long ago they changed. */
  everyTicket?: boolean;
  tickets: string[];
  blocked: string[];
}

export interface Changes {
  tickets: { id: string; updatedAt: number; labelled: boolean; delegated: boolean }[];
  /** Those of the blocked tickets that seem free. */
  unblocked: string[];
  events: LinearEvent[];
}

export interface OpenedSession {
  createdAt: number;
  /** Who opened it, or the ticket's assignee where an automation did. */
  creator: Person | undefined;
  /** The comment under which Linear files its messages. */
  commentId?: string;
  /** The comment that opened it. A delegation has none. */
  mention?: Comment;
}

/** A change of delegate that leaves the ticket to someone other than Legion. */
export interface Handover {
  id: string;
  at: number;
  by: Person | undefined;
}

export interface Installation {
  /** The address at which a workspace admin approves. Show it to the operator alone: it is the right to install. */
  begin(redirectUri: string): Promise<string>;
  /** Throws `UserError` unless `begin` gave out this state, and the workspace is the one that Legion is bound to. */
  complete(answer: { code: string; state: string }): Promise<{ workspace: string }>;
  isInstalled(): Promise<boolean>;
  /** Why it is not, if it is not. */
  lockout(): Promise<Lockout | undefined>;
  /** Drops the tokens, if Linear confirms that they are dead. */
  checkRevocation(organizationId: string): Promise<void>;
}

/** What Legion can do only as an OAuth application. */
export interface LinearAgent {
  installation: Installation;
  /** Undefined when it is gone, or another agent's. */
  session(id: string): Promise<OpenedSession | undefined>;
  /** Each key is said once on a ticket. */
  say(place: { issueId: string; sessionId: string }, key: string, activity: Activity): Promise<void>;
  prompts(wanted: { since: number; sessionIds: string[] }): Promise<Prompt[]>;
  /** When the ticket was delegated to Legion, and by which person if by any, if it still is. */
  delegation(issueId: string): Promise<{ position: number; by: Person | undefined } | undefined>;
}

/** One Linear workspace, as the rest of the App sees it. */
export interface LinearWorkspace {
  /** Absent with an API key. */
  agent?: LinearAgent;
  /**
   * Checks the signature and the time, and makes no request. Throws `UserError` on a bad one.
   * `event` is undefined for what Legion ignores. `id` is the same for a repeat of the same delivery.
   */
  receive(
    body: Buffer,
    headers: Record<string, string | string[] | undefined>,
  ): { id: string; event?: LinearEvent; guidance?: Guidance };
  tracker(issueId: string): Tracker;
  background(issueId: string): Background;
  locate(issueId: string): Promise<TicketRef | undefined>;
  handover(issueId: string): Promise<Handover | undefined>;
  changes(watch: Watch): Promise<Changes>;
  /** A webhook names only a user's id. Undefined when there is no such active user. */
  person(userId: string): Promise<Person | undefined>;
  /** The keys of the teams that Legion can see. */
  teamKeys(): Promise<string[]>;
  /** Those of these ids and e-mail addresses that are no active person's. */
  strangers(entries: string[]): Promise<string[]>;
}

export function linearOf({ linear }: Services): LinearWorkspace {
  if (!linear)
    throw new Error("A Linear ticket needs attention, but neither LINEAR_CLIENT_ID nor LINEAR_API_KEY is set.");
  return linear;
}

/** The cause and the remedy, while Legion is locked out. It asks Linear nothing. */
export async function knownLockout(given: { db: Db; linear?: LinearWorkspace }): Promise<string | undefined> {
  const { db, linear } = given;
  // With no token there is no poll to note it.
  return linear && ((await linear.agent?.installation.lockout())?.message ?? readMeta(db, LOCKOUT_KEY));
}

declare module "../../runtime/services.ts" {
  interface Services {
    linear?: LinearWorkspace;
  }
}

declare module "../../runtime/inbox/signal.ts" {
  interface Signals {
    delegated: { subject: Subject };
    session: { subject: Subject; sessionId: string };
    prompt: { subject: Subject; prompt: Prompt };
    revoked: { organizationId: string };
  }
}
