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

export interface CheckFacets {
  /** Of the head, unless a commit is named. */
  checks: (sha?: string) => Check[];
  /** The relevant part of a failed check's log, with its annotations. */
  checkFailure: (checkId: number) => string;

  touchedPaths: () => { paths: string[]; complete: boolean };
  /** The paths that may differ between two commits, whether or not one comes from the other. */
  pathsBetween: (one: string, other: string) => { paths: string[]; complete: boolean };
  /** What the default branch's workflows run for a pull request. */
  ciJobs: () => PullJob[];
}

interface Rerun {
  sha: string;
  checks: { name: string; id: number; failed: boolean }[];
}

export interface CheckEffects {
  rerun: Rerun & { run: number; attempt: number };
  /** An adopted branch is its author's again, and its new head needs the neutral checks that any of theirs gets. */
  handBack: { pull: number };
}

export interface CheckFacts {
  rerun: Rerun & { refused?: boolean };
  flaky: { sha: string; checks: string[] };
  /** These checks failed on the head, and on the base too. */
  paused: { sha: string; checks: string[] };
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
      before_gates: z.boolean().default(false),
      /** `true` stands for the linters and type checkers of the required jobs. */
      quick: z.union([z.boolean(), z.array(Text)]).default(true),
      rerun_failed: z.boolean().default(true),
      mend_unlisted: z.boolean().default(true),
      pause_on_base_failure: z.boolean().default(true),
      ready_check: z.boolean().default(true),
      neutral_on_other_pulls: z.boolean().default(true),
      start_minutes: z.number().positive().default(15),
      timeout_minutes: z.number().positive().default(120),
    })
    .prefault({}),
};

declare module "../../engine/snapshot.ts" {
  interface Facets extends CheckFacets {}
}

declare module "../../engine/effects.ts" {
  interface Effects extends CheckEffects {}
}

declare module "../../engine/ledger.ts" {
  interface Facts extends CheckFacts {}
}

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof CHECK_KEYS> {}
}
