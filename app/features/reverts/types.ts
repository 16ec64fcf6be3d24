import { z } from "zod";
import { Text, type ValuesOf } from "../../engine/config.ts";
import type { ThreadName } from "../../engine/ledger.ts";
import type { Requirement } from "../checks/required.ts";

export const REVERT_KEYS = {
  after_merge: z.strictObject({ watch: z.boolean().default(true), checks: z.array(Text).default([]) }).prefault({}),
};

/** Why a merge is to be undone: someone asked, or these checks went red. */
export interface Grounds {
  by?: string;
  why: string;
  checks: string[];
  log: string;
}

/** On the revert's own task. */
export interface Undoing extends Grounds {
  /** The task, pull request and merge that it undoes. */
  task: number;
  pull: number;
  commit: string;
  /** The revert as Legion made it. */
  sha: string;
  /** The checks whose passing on the base lets its queue go on. With none, it holds nothing. */
  holdsFor: Requirement[];
}

/** `pull` and `url` are the revert's, and `commit` is the merge that it undid. */
export interface Reverted extends Grounds {
  pull: number;
  url: string;
  commit: string;
}

export interface Watch {
  commit: string;
  required: Requirement[];
  /** How long checks may take to appear, and all of it to be settled. */
  startMs: number;
  mostMs: number;
}

// The ledger keys by which the store is searched.
export const UNDOES = "undoes";
export const MENDED = "base-mended";
export const watchKey = (commit: string) => `watch:${commit}`;

export interface RevertFacets {
  /** The open revert that holds this task's queue. */
  heldBy: () => number | undefined;
}

declare module "../../engine/ledger.ts" {
  interface Facts {
    watch: Watch;
    /** The base's tip when the merge was first seen to be red. */
    sawRed: { tip: string };
    revertWanted: Grounds & { thread: ThreadName; holdsFor: Requirement[] };
    /** What came of that: the revert's pull request, if there is one. */
    revertOpened: { pull?: number };
    undoes: Undoing;
    reverted: Reverted;
    /** On the task that does the work again. */
    afterRevert: Reverted;
  }
}

declare module "../../engine/effects.ts" {
  interface Effects {
    startAgain: { undoing: Undoing; pull: number; url: string };
  }
}

declare module "../../engine/snapshot.ts" {
  interface Facets extends RevertFacets {}
}

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof REVERT_KEYS> {}
}
