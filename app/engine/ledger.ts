import type { Service } from "../trackers/tracker.ts";

export type ThreadName = "issue" | "pull";

export type CommitKind = "work" | "lessons" | "base-merge";

/** A place in one service's order of comments. */
export interface CommentPlace {
  thread: ThreadName;
  service: Service;
  position: number;
}

export interface Ask {
  step: string;
  /** What the person is asked to approve. */
  revision: string;
  /** Goes up each time the content changes and Legion asks again. */
  round: number;
}

/** How a task began. A feature may add what its own tasks need. */
export interface Start {
  trigger: "label" | "delegation" | "command" | "parent";
  by: string;
  goal?: string;
  route?: string;
  base?: string;
  /** The command that adopted someone else's pull request. */
  errand?: "review" | "fix" | "verify";
  request?: string;
  /** Legion began it by itself, so it takes from outsiders only what this earlier task did, which a person began `at`. */
  follows?: { task: number; at: number };
}

/** What a ledger can hold, by kind. Each feature adds its own. */
export interface Facts {
  start: Start;
  /** The text, each time it changes. */
  request: { revision: string; epoch: number };
  /** From a person who may give it. `head` is the one that Legion knew when it came. */
  command: CommentPlace & {
    name: string;
    argument: string;
    by: string;
    commentId: string;
    head?: string;
    reviewedSha?: string;
  };
  /** A comment of Legion's. `labelMark` is the newest label event before it. */
  posted: CommentPlace & { url: string; ask?: Ask; labelMark?: number };
  /** The pull request's head, and its newest comment once Legion had seen that head. */
  seen: { sha: string; mark: number };
  /** What a head's change is, as the first head that had the same one: `change` leaves lessons aside, and `whole` does not. */
  content: { sha: string; edits?: string; change: string; whole: string };
  labelApproval: { ask: string; by: string };
  /** Work sent back to the step `to`. */
  return: {
    from: string;
    to: string;
    cause: string;
    /** For people: the gate's verdict as Markdown, and where to read more. */
    reason?: string;
    evidence?: { label: string; url?: string }[];
    feedback: string[];
    epoch: number;
    mayAnswer?: boolean;
    /** A nit or a change of mind: nothing went wrong. */
    noSetback?: boolean;
    acceptable?: string[];
    byPerson?: boolean;
    /** What the gate had judged. */
    inputs?: { requirements?: string; head?: string };
  };
  /** A commit that the App made. It is recorded before the branch moves, so it may not be on the branch. */
  commit: { sha: string; parent: string; made: CommitKind; run?: string; family?: string; reliefFamily?: string };
  /** Blobs that GitHub has been sent for a commit. */
  uploaded: { blobs: string[]; epoch: number };
  /** A run's changes are on the branch. */
  landed: { sha: string; parent: string };
  /** A comment that waits for the tracker to answer again. */
  deferred: { mark: string; body: string };
  opened: { number: number };
  /** GitHub or the tracker refused an effect for good. */
  refused: { effect: string; message: string; epoch: number };
  /** How the task is ending. What follows may close its issue or its pull request, which must not change that. */
  ending: { state: "merged" | "finished" | "cancelled"; reason: string };
  done: { url?: string };
}

export type Fact<Kind extends keyof Facts = keyof Facts> = { [K in Kind]: { kind: K } & Facts[K] }[Kind];

/** A task's history is a list of these, oldest first. Recording a key a second time changes nothing. */
export type Entry<Kind extends keyof Facts = keyof Facts> = Fact<Kind> & { key: string };

export function entries<Kind extends keyof Facts>(ledger: Entry[], kind: Kind): Entry<Kind>[] {
  return ledger.filter((entry): entry is Entry & Entry<Kind> => entry.kind === kind);
}

export function recorded(ledger: Entry[], key: string): boolean {
  return ledger.some((entry) => entry.key === key);
}

export function commands(ledger: Entry[], name: string): Entry<"command">[] {
  return entries(ledger, "command").filter((command) => command.name === name);
}

/** Every bound counts from the last `/legion retry`, or the last reply to an escalation. */
export function epochOf(ledger: Entry[]): number {
  return commands(ledger, "retry").length + commands(ledger, "answer").length;
}

/** The model families that wrote any of the change. */
export function authorFamilies(ledger: Entry[]): string[] {
  const work = entries(ledger, "commit").filter((commit) => commit.made === "work");
  return [...new Set(work.flatMap(({ family, reliefFamily }) => [family ?? [], reliefFamily ?? []].flat()))];
}

/** What Legion may do to the task's pull request. One that someone else opened is never closed or merged. */
export function pullAccess(ledger: Entry[]): "own" | "push" | "read" {
  const adopted = entries(ledger, "start")[0]?.errand;
  return adopted ? ({ fix: "push", review: "read", verify: "read" } as const)[adopted] : "own";
}

/** The key of the comment that shows a run's handoff, such as its requirements. */
export const postKey = (handoff: string, run: { id: string }): string => `${handoff}:${run.id}`;

/** The key under which a run's changes are recorded as being on the branch. */
export const landKey = (run: { id: string }): string => `land:${run.id}`;

export function landedSha(ledger: Entry[], run: { id: string }): string | undefined {
  return entries(ledger, "landed").find(({ key }) => key === landKey(run))?.sha;
}

const ESCALATION = "escalation:";

export const escalationKey = (cause: string): string => ESCALATION + cause;

export function lastEscalation(ledger: Entry[]): Entry<"posted"> | undefined {
  return entries(ledger, "posted").findLast(({ key }) => key.startsWith(ESCALATION));
}
