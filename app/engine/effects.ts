import type { Choice } from "../trackers/tracker.ts";
import type { Ask, CommitKind, Fact, ThreadName } from "./ledger.ts";

/** What can be asked for, by kind. Each feature adds its own. */
export interface Effects {
  record: { fact: Fact };
  comment: {
    thread: ThreadName;
    body: string;
    /** Where the whole text is. With it a long body is shortened; without it, it is posted in parts. */
    whole?: string;
    ask?: Ask;
    /** The key of another post that its body includes, and which is then done too. */
    carries?: string;
    /** It is a question, and these are its buttons where the tracker has any. */
    choices?: Choice[];
    /** Taken off first, so that only a later adding of it answers the ask. */
    clearLabel?: string;
    /** A merge waits for it, so it may use the part of the rate limit that is kept for merges. */
    urgent?: boolean;
  };
  dispatch: { job: string };
  noteHead: { sha: string };
  commit: { run: string; made: CommitKind; message: string };
  noteContent: { sha: string };
  journal: { line: { step: string; kind: "escalate"; reason: string } };
  check: CheckReport & { name: string };
  threads: { updates: ThreadUpdate[] };
  closePull: object;
  deleteBranch: object;
  updateBranch: { sha: string; base: string; message: string };
}

export type EffectKind = keyof Effects;

/** Something that a step wants done. It is done once: its outcome enters the ledger under its key. */
export type Effect<Kind extends EffectKind = EffectKind> = { [K in Kind]: { kind: K; key: string } & Effects[K] }[Kind];

export interface CheckReport {
  sha: string;
  passed: boolean;
  title: string;
  summary: string;
}

/** The thread of a finding, by its id, or a person's, by the id of its first comment. */
export interface ThreadUpdate {
  thread: string | number;
  reply?: string;
  resolve?: boolean;
}
