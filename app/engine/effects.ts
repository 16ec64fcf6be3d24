import type { CheckEffects } from "../features/checks/types.ts";
import type { GraphEffects } from "../features/graph/types.ts";
import type { WordingEffects } from "../features/implement/account.ts";
import type { ReviewEffects } from "../features/review/types.ts";
import type { Choice } from "../trackers/tracker.ts";
import type { Ask, CommitKind, Fact, ThreadName } from "./ledger.ts";
import type { MergeMethod } from "./snapshot.ts";

interface Effects extends CheckEffects, GraphEffects, ReviewEffects, WordingEffects {
  record: { fact: Fact };
  comment: {
    thread: ThreadName;
    body: string;
    /** Where the whole text is. With it a long body is shortened; without it, it is posted in parts. */
    whole?: string;
    ask?: Ask;
    /** It is a question, and these are its buttons where the tracker has any. */
    choices?: Choice[];
    /** Taken off first, so that only a later adding of it answers the ask. */
    clearLabel?: string;
  };
  dispatch: { job: string };
  noteHead: { sha: string };
  commit: { run: string; made: CommitKind; message: string };
  joinQueue: object;
  updateBranch: { sha: string; base: string; message: string };
  merge: { sha: string; method: MergeMethod; title: string; message: string };
}

export type EffectKind = keyof Effects;

/** Something that a step wants done. It is done once: its outcome enters the ledger under its key. */
export type Effect<Kind extends EffectKind = EffectKind> = { [K in Kind]: { kind: K; key: string } & Effects[K] }[Kind];
