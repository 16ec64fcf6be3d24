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
export type BaseCheck = "as-checked" | "train" | "past-unrelated" | "merge-queue" | "moved" | "unverified";

/** A pull request in a train. */
export interface Car {
  task: number;
  number: number;
  head: string;
}

export interface Built {
  base: string;
  since: number;
  /** How many of the planned cars have been tried, those that are in, and the tree after the last. */
  tried: number;
  cars: Departed["cars"];
  tree: string;
}

interface Planned {
  branch: string;
  /** The base's tip that it starts from. */
  base: string;
  cars: Car[];
  draft: boolean;
  /** The numbers of those that have merged. */
  landed?: number[];
  /** How far building it has come, so that a failed request does not start a long train again. */
  built?: Built;
}

export interface Departed extends Planned {
  /** Each with the train's commit that added it. */
  cars: (Car & { sha: string })[];
  /** What CI tests. */
  sha: string;
  pull: { number: number; url: string };
  at: number;
}

export type Train = Planned | Departed;

export interface Stall {
  at: number;
  /** The base that the last lost race was tested with. */
  from: string;
  /** The base's tip, and since when it has been that. */
  tip: string;
  since: number;
  quietMs: number;
}

/** What one base's queue remembers. Times are on the uptime clock. */
export interface QueueState {
  train?: Train;
  /** How many there have been. */
  trains?: number;
  /** The tasks of the last train that failed, and how many trains have failed in a row. */
  suspects?: number[];
  failures?: number;
  /** CI does not run for a draft, or GitHub refuses one. */
  noDrafts?: boolean;
  /** Why trains do not work here, and the remedies that have been posted. */
  off?: { at: number; why: string; remedy: string };
  advised?: string[];
  /** The CI runs since the last merge that the base's moving made useless. */
  lost?: { tested: string; at: number }[];
  stalled?: Stall;
  /** The pull request whose issue carries the alarm for a busy base, and when that began and last held. */
  told?: { pull: number; first: number; last: number };
}

export type Queue = QueueState & { members: (Car & { ready: boolean })[] };

/** What has reached a base: other people's commits, and Legion's pull requests. */
export interface Arrivals {
  others: string[];
  own: { number: number; head: string }[];
}

/** The commits that a change landed past, and the base that CI had tested it with. As in the receipt. */
export interface Past {
  tested_base: string;
  commits: string[];
}

export interface TrainRecord {
  number: number;
  url: string;
  pulls: number[];
}

/** Why a head may merge onto a tip that it does not hold. `tree` is what must come of that, where it is known. */
export interface Clearance {
  head: string;
  onto: string;
  /** `checks` are those that were required of it. */
  train?: TrainRecord & { sha: string; checks?: string[] };
  tree?: string;
  past?: Past;
}

export const MERGE_KEYS = {
  merge: z
    .strictObject({
      method: z.enum(["squash", "merge", "rebase"]).optional(),
      stop_at_ready: z.boolean().default(false),
      github_queue: z.boolean().optional(),
      train_size: z.int().min(1).max(50).default(16),
      land_past_unrelated: z.boolean().default(true),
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
  /** The merge that has happened. A tree is undefined if it cannot be read. */
  merged: () => {
    commit: string;
    by: string;
    at: string;
    byLegion: boolean;
    /** Legion's own slug. */
    app: string;
    tree?: string;
    headTree?: string;
    parent?: string;
  };
  /** Whether the pull request has its receipt. */
  hasReceipt: () => boolean;
  queue: () => Queue;
  mustBeUpToDate: () => boolean;
  treeOf: (commit: string) => string;
  /** Of the head and the base. */
  mergeBase: () => string;
  /** Undefined if `to` does not come from `from`, or is too far from it. */
  arrivals: (from: string, to: string) => Arrivals | undefined;
  /** How what two ranges of commits change is related, if it is. */
  relation: (ourFrom: string, ourTo: string, theirFrom: string, theirTo: string) => string | undefined;
  /** What the head changes, against this commit of its base. */
  pathsOfPull: (base: string) => string[];
  changedBetween: (from: string, to: string) => string[];
}

export interface LandingEffects {
  readiness: CheckReport;
  joinQueue: object;
  leaveQueue: object;
  giveWay: { why: string };
  noteQueue: { change: QueueState };
  buildTrain: object;
  dropTrain: { branch: string; note: string; next?: QueueState };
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
  cleared: Clearance;
  /** Legion is about to ask GitHub to merge this head. */
  merging: { sha: string };
  /** The task is about to say why this train is closed. */
  trainNote: { pull: number };
  /** The task has waited for a busy base. */
  stalled: { epoch: number };
}

declare module "../../store/tasks.ts" {
  interface TaskView {
    /** Set while it is in the merge queue. */
    queue?: { train?: TrainRecord };
  }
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
