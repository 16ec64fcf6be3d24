import type { CheckFacts } from "../features/checks/types.ts";
import type { GraphFacts } from "../features/graph/types.ts";
import type { WordingFacts } from "../features/implement/account.ts";
import type { ReviewFacts } from "../features/review/types.ts";
import type { Service } from "../trackers/tracker.ts";

export type ThreadName = "issue" | "pull";

/** `work` changes the content. Results may carry over the other kinds. */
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

interface Facts extends CheckFacts, GraphFacts, ReviewFacts, WordingFacts {
  start: {
    trigger: "label" | "delegation" | "command" | "parent";
    by: string;
    goal?: string;
    route?: string;
    errand?: "review" | "fix";
    request?: string;
  };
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
  labelApproval: { ask: string; by: string };
  /** Work sent back to the step `to`. */
  return: {
    from: string;
    to: string;
    cause: string;
    feedback: string[];
    epoch: number;
    mayAnswer?: boolean;
    acceptable?: string[];
    byPerson?: boolean;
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

/** The head, then each earlier commit from which only App-made commits of these kinds lead to it. */
export function lineage(ledger: Entry[], head: string | undefined, kinds: readonly CommitKind[]): string[] {
  const carrying = entries(ledger, "commit").filter((commit) => kinds.includes(commit.made));
  const parents = new Map(carrying.map((commit) => [commit.sha, commit.parent]));
  const shas: string[] = [];
  for (let sha = head; sha && !shas.includes(sha); sha = parents.get(sha)) shas.push(sha);
  return shas;
}

/** The model families that wrote any of the change. */
export function authorFamilies(ledger: Entry[]): string[] {
  const work = entries(ledger, "commit").filter((commit) => commit.made === "work");
  return [...new Set(work.flatMap(({ family, reliefFamily }) => [family ?? [], reliefFamily ?? []].flat()))];
}

/** Set for work on a pull request that someone else opened, which Legion never closes or merges. */
export function errandOf(ledger: Entry[]): "review" | "fix" | undefined {
  return entries(ledger, "start")[0]?.errand;
}
