import { z } from "zod";
import type { CheckReport } from "../../engine/effects.ts";
import type { MergeMethod } from "../../engine/snapshot.ts";

/** Where a pull request stands with GitHub's merge queue. `group` is the commit that the queue tests. */
export interface QueueEntry {
  state: "pending" | "queued" | "merged" | "out";
  group?: string;
  refusal?: string;
}

/** What the mediator is told of the two sides. */
export interface ConflictSides {
  files: { path: string; ours: string; theirs: string }[];
  theirs: { commit: string; title: string; intent: string; requirements?: unknown }[];
}

/** What landed, against what was checked. GitHub's queue tests a commit of its own. */
export type BaseCheck = "as-checked" | "merge-queue" | "moved" | "unverified";

export const MERGE_KEYS = {
  merge: z
    .strictObject({
      method: z.enum(["squash", "merge", "rebase"]).optional(),
      stop_at_ready: z.boolean().default(false),
      github_queue: z.boolean().optional(),
      updates_per_turn: z.int().min(1).max(20).default(3),
      mediator: z.boolean().default(true),
      mediations: z.int().min(1).max(20).default(3),
      verify_base: z.boolean().default(true),
      receipt: z.boolean().default(true),
    })
    .prefault({}),
};

export interface LandingFacets {
  /** `request` is the id that GitHub gave Legion's request to join. */
  queueEntry: (request?: string) => QueueEntry;
  conflictSides: () => ConflictSides;
  /** Why a mediator's result cannot be committed. */
  mediationFaults: (run: string) => string[];
  /** The merge that has happened. `treeIsHeads` is undefined if that cannot be told. */
  merged: () => { commit: string; by: string; at: string; byLegion: boolean; treeIsHeads?: boolean };
}

export interface LandingEffects {
  readiness: CheckReport;
  joinQueue: object;
  leaveQueue: object;
  giveWay: { why: string };
  enqueue: { sha: string };
  dequeue: { sha: string };
  merge: { sha: string; method: MergeMethod; title: string; message: string };
}

export interface LandingFacts {
  /** What `legion/ready` says. */
  readiness: { sha: string; passed: boolean };
  gaveWay: { why: string };
  enqueued: { sha: string; request?: string; epoch: number };
  dequeued: { sha: string };
  mergeGroup: { sha: string; head: string };
}

declare module "../../engine/snapshot.ts" {
  interface Facets extends LandingFacets {}
}

declare module "../../engine/effects.ts" {
  interface Effects extends LandingEffects {}
}

declare module "../../engine/ledger.ts" {
  interface Facts extends LandingFacts {}
}

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof MERGE_KEYS> {}
}
