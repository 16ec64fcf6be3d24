import { z } from "zod";
import type { SubTask } from "../../../action/protocol/results.ts";
import type { Grant } from "../../engine/parent.ts";
import type { Needs } from "../../engine/verdict.ts";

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
}

export interface GraphFacts {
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
  startChild: { id: string; ref: string; grant: Grant; priority: number };
  stopChildren: object;
}

declare module "../../engine/snapshot.ts" {
  interface Facets extends GraphFacets {}
}

declare module "../../engine/effects.ts" {
  interface Effects extends GraphEffects {}
}

declare module "../../engine/ledger.ts" {
  interface Facts extends GraphFacts {}
}

declare module "../../engine/parent.ts" {
  /** The graph as it now stands, and what it has taken into account. */
  interface Split extends Cause {
    from: string;
    approvedFiles: string[];
    dropped: Dropped[];
  }
}

declare module "../../store/tasks.ts" {
  interface TaskView {
    /** What its parent was last woken for. */
    shownToParent?: string;
  }
}

export const GRAPH_KEYS = {
  graph: z
    .strictObject({
      max_tasks: z.int().min(0).max(500).default(50),
      max_depth: z.int().min(0).max(4).default(2),
      max_files_per_task: z.int().min(1).default(25),
      rescope: z.boolean().default(true),
    })
    .prefault({}),
};

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof GRAPH_KEYS> {}
}
