import { z } from "zod";
import { Text } from "../../engine/config.ts";
import type { PullJob } from "./workflows/jobs.ts";

/** A check run or a commit status. */
export interface Check {
  id: number;
  kind: "run" | "status";
  name: string;
  /** The app and workflow it came from. Checks of one source and name are attempts at the same thing. */
  source: string;
  /** An app's slug, or the login of the person who posted a status. A status does not tell its app's id. */
  by: { app?: string; appId?: number; user?: string };
  /** The Actions run whose job it is. Only such a check can be run again. */
  workflow?: { run: number; attempt: number; over: boolean; path?: string; event?: string };
  /** Undefined until it has completed. A job that Actions cancelled for its time limit is `timed_out`. */
  conclusion: string | undefined;
  /** All that a status says of itself. */
  description?: string;
  url: string;
}

export interface BranchRules {
  approvals: number;
  codeOwners: boolean;
  resolvedThreads: boolean;
  linearHistory: boolean;
  mergeMethods: string[] | undefined;
  checks: { name: string; appId?: number }[];
  mergeQueue: boolean;
}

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

export interface CheckFacets {
  /** Of the head, unless a commit is named. */
  checks: (sha?: string) => Check[];
  /** The relevant part of a failed check's log, with its annotations. */
  checkFailure: (checkId: number) => string;
  rules: () => BranchRules;
  touchedPaths: () => { paths: string[]; complete: boolean };
  /** The paths that may differ between two commits, whether or not one comes from the other. */
  pathsBetween: (one: string, other: string) => { paths: string[]; complete: boolean };
  /** What the default branch's workflows run for a pull request. */
  ciJobs: () => PullJob[];
  /** `request` is the id that GitHub gave Legion's request to join. */
  queueEntry: (request?: string) => QueueEntry;
  conflictSides: () => ConflictSides;
  /** Why a mediator's result cannot be committed. */
  mediationFaults: (run: string) => string[];
}

interface Rerun {
  sha: string;
  checks: { name: string; id: number; failed: boolean }[];
}

interface Report {
  sha: string;
  passed: boolean;
  title: string;
  summary: string;
}

export interface CheckEffects {
  check: Report & { name: string };
  readiness: Report;
  rerun: Rerun & { run: number; attempt: number };
  giveWay: { why: string };
  enqueue: { sha: string };
  dequeue: { sha: string };
}

export interface CheckFacts {
  rerun: Rerun & { refused?: boolean };
  flaky: { sha: string; checks: string[] };
  /** These checks failed on the head, and on the base too. */
  paused: { sha: string; checks: string[] };
  /** What `legion/ready` says. */
  readiness: { sha: string; passed: boolean };
  gaveWay: { why: string };
  enqueued: { sha: string; request?: string; epoch: number };
  dequeued: { sha: string };
  mergeGroup: { sha: string; head: string };
}

const CheckName = Text.regex(/^[^,(]*(\(.*)?$/, "has a comma. Write several checks as a list: [ruff, pytest]");
const AppSlug = Text.regex(/^[\w-]+$/, "must be the name in the app's address, such as github-actions");

const CheckOptions = z
  .strictObject({
    name: Text,
    app: AppSlug.optional(),
    user: Text.optional(),
    paths: z.array(Text).min(1).optional(),
  })
  .refine(({ app, user }) => !(app && user), { path: ["user"], message: "Give `app` or `user`, not both." });

export const CHECK_KEYS = {
  checks: z
    .strictObject({
      required: z.array(z.union([CheckName, CheckOptions])).default(["ruff", "pyright", "pytest"]),
      app: AppSlug.default("github-actions"),
      from_branch_rules: z.boolean().default(true),
      rerun_failed: z.boolean().default(true),
      mend_unlisted: z.boolean().default(true),
      pause_on_base_failure: z.boolean().default(true),
      ready_check: z.boolean().default(true),
      neutral_on_other_pulls: z.boolean().default(true),
      start_minutes: z.number().positive().default(15),
      timeout_minutes: z.number().positive().default(120),
    })
    .prefault({}),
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
