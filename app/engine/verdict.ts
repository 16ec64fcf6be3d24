import type { Escalation } from "../../action/protocol/results.ts";
import type { Effect } from "./effects.ts";
import type { RunRequest } from "./run.ts";

export type Needs = "issue-approval" | "pull-approval" | "person";

/** What a step hands to later ones. A new revision makes the steps that use it run again. */
export interface Handoff {
  revision: string;
  value: unknown;
  /** The run that last wrote it. Writing the same again leaves the revision as it was. */
  run?: string;
}

/** What a step that passed puts on the receipt. */
export interface GateRecord {
  /** The commit that it judged. */
  sha?: string;
  approvedBy?: string[];
  evidence?: { label: string; url?: string }[];
  /** Markdown: what is amiss, though it does not stop the gate. The approver is shown these. */
  warnings?: string[];
  /** What a person let through, or a worker declared, in place of the gate's own word. The approver is shown these. */
  overrules?: { what: string; by: string; why: string }[];
}

/** A model's view that later steps are not needed. It never applies to a required one. */
export interface SkipHint {
  by: string;
  why?: string;
  /** Absent, it means all of them. */
  steps?: string[];
  /** It lapses once the change goes beyond these files. */
  within?: string[];
}

export interface Deadline {
  /** The clock starts again when this changes. */
  key: string;
  minutes: number;
  /** What a person can do once it has passed. */
  remedy: string;
  /** How soon to look again, for what sends no event. */
  pollMs?: number;
  /** It waits for other issues to close, and is woken whenever one changes. */
  onIssues?: boolean;
}

interface Explained {
  /** Markdown, as is `remedy`. */
  reason: string;
  remedy?: string;
  /** The unfinished runs whose results the step still wants. Its others are cancelled. */
  awaits?: string[];
  effects?: Effect[];
  /** It enters the journal even if the task moves on at once. */
  notable?: boolean;
  /** When to look again, for a wait that ends by time alone. */
  againInMs?: number;
  /** Markdown for the status comment, below the steps. */
  picture?: string;
  /** The scope of the switch that it is about. It says nothing of the work. */
  heldBy?: string;
  /** Nothing that is said on the issue or the pull request can mend it. */
  elsewhere?: boolean;
  /** A person's words stand in the way, so nobody else is to merge on Legion's word either. */
  objection?: boolean;
}

/** A wait is for a person, for workers (whose jobs have deadlines), or has a deadline of its own. */
type WaitsFor = { needs: Needs; remedy: string } | { awaits: string[] } | { deadline: Deadline };

export type Verdict = Explained &
  /** `delivered`: the work is on the default branch already, though not through a pull request of this task. */
  (
    | { kind: "pass" | "skip"; handoff?: Handoff; record?: GateRecord; hint?: SkipHint; delivered?: boolean }
    | ({ kind: "wait" } & WaitsFor)
    | { kind: "run"; runs: RunRequest[] }
    | {
        kind: "redo";
        /** Names the failure, so that it is answered once. */
        cause: string;
        feedback: string[];
        /** Where people can read what was found. */
        evidence?: GateRecord["evidence"];
        /** What a person asked for uses up no round. */
        byPerson?: boolean;
        /** The worker may answer in words, and change nothing. */
        mayAnswer?: boolean;
        /** Once a person has accepted all of these ids, the work need not be done. */
        acceptable?: string[];
      }
    /** With `takesAnswer`, a person's plain reply starts the work again, and is passed to the worker. */
    | { kind: "escalate"; cause: string; remedy: string; report?: Escalation; takesAnswer?: boolean }
  );

export const RETRY = "`/legion retry`";

export function pass(reason: string, handoff?: Handoff, record?: GateRecord): Verdict {
  return { kind: "pass", reason, handoff, record };
}

export function waitForPerson(reason: string, remedy: string): Verdict {
  return { kind: "wait", needs: "person", reason, remedy };
}

/** Waits for Legion's own writes. */
export function doing(reason: string, effects: Effect[]): Verdict {
  const key = effects[0]?.key ?? reason;
  const remedy = "Legion keeps trying. The App's log has the errors.";
  return { kind: "wait", reason, effects, deadline: { key, minutes: 30, remedy } };
}

export interface StepSummary {
  name: string;
  required?: boolean;
  kind?: Verdict["kind"];
  reason?: string;
  record?: GateRecord;
}
