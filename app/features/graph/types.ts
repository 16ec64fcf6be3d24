import type { Requirements, SubTask } from "../../../action/protocol/results.ts";
import type { Needs } from "../../engine/verdict.ts";
import type { Blocker } from "../../trackers/tracker.ts";

/** What a parent's approval covers for one child, for as long as the child's issue reads as Legion wrote it. */
export interface Grant {
  parent: string;
  /** Of the child issue's text. */
  revision: string;
  /** Absent when the child needs its own architect. */
  requirements?: Requirements;
  /** The files and folders that the graph gave it, to which its own architect is held. */
  files: string[];
  requester?: string;
  approvedBy: string[];
  depth: number;
  /** How many tasks it may split into. */
  allowance: number;
  route?: string;
}

export interface Child {
  /** The id that the architect gave it. */
  id: string;
  state: "working" | "done" | "stopped";
  needs?: Needs;
  pull?: { number: number; url: string };
  runner?: string;
}

export interface GraphFacets {
  /** The children that have started, and how long this repository's tasks usually take. */
  children: () => { started: Child[]; typicalMs: number | undefined };
  blockers: () => Blocker[];
}

export interface GraphFacts {
  /** The graph as it now stands, and what it has taken into account. */
  scope: { from: string; tasks: SubTask[]; approvedFiles: string[]; dropped: Dropped[] } & Cause;
  /** The graph is unchanged, and has taken this into account too. Repeating it would make a large ledger huge. */
  stock: Cause;
  /** A re-scope has begun. Closures after this wait for the next. */
  wave: Cause;
  /** A child's issue, as last written. `text` names the task that it was written from. */
  subIssue: {
    id: string;
    ref: string;
    issueKey: string;
    url: string;
    revision: string;
    text: string;
    blockedBy: string[];
  };
  mandate: Grant;
  /** The parent has ended. */
  orphaned: { parent: string };
}

export interface Dropped {
  id: string;
  reason: string;
}

/** What calls for a re-scope. */
export interface Cause {
  /** The children that had ended, as `id:state`. */
  closed: string[];
  /** How often the work had come back, and how often a person had said to retry. */
  returns: number;
  epoch: number;
}

export interface GraphEffects {
  subIssue: { task: SubTask; title: string; body: string; text: string };
  relate: { id: string; blockedBy: string[] };
  dropSubIssue: { ref: string; body: string };
  startChild: { id: string; ref: string; mandate: Grant; priority: number };
}
