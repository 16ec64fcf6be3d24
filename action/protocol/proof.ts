import { z } from "zod";
import { Unreached } from "./codebase.ts";

/** Test files that one command runs. Paths are from the repository's root. */
export const Suite = z.object({
  /** Absent for JavaScript, whose runner is then found in package.json. */
  command: z.string().optional(),
  prepare: z.string().optional(),
  directory: z.string().optional(),
  /** Empty only in the doctor's trial, which then runs the command as it is. */
  tests: z.array(z.string()),
});
export type Suite = z.infer<typeof Suite>;

/** How to run the base's own tests against the new code. */
export const OldTestsBrief = z.object({
  /** The tests that the change edits or deletes, by their paths on the base. */
  suites: z.array(Suite),
  /** To run every test of these. Their `tests` only say in which packages. */
  whole: z.array(Suite),
  /** Nothing depends on `whole`, so it is given up if it is slow. */
  whole_if_quick: z.boolean().optional(),
  /** Tests, fixtures and settings, to put back as the base has them. */
  restore: z.array(z.string()),
});
export type OldTestsBrief = z.infer<typeof OldTestsBrief>;

/** A prover's `assignment.brief`. */
export const ProofBrief = z.object({
  suites: z.array(Suite),
  /** The paths to put back as the base has them. With none, only the head is run. */
  revert: z.array(z.string()),
  timeout_minutes: z.number().positive(),
  old: OldTestsBrief.optional(),
  /** The source whose changed lines are mutated. Without `seconds`, the time follows from how long the tests take. */
  mutate: z.object({ paths: z.array(z.string()), seconds: z.number().optional() }).optional(),
});
export type ProofBrief = z.infer<typeof ProofBrief>;

export const TestRun = z.object({
  /** `empty`: the runner found no test. `broken`: it could not start, or was killed. */
  outcome: z.enum(["passed", "failed", "timed-out", "empty", "broken"]),
  command: z.string().max(2000),
  output: z.string().max(10_000),
});
export type TestRun = z.infer<typeof TestRun>;

export const MOST_LISTED = 50;
export const LONGEST_NAME = 300;
const Name = z.string().max(LONGEST_NAME);
const Count = z.int().min(0);
const Place = { path: z.string().max(4096), line: z.int().min(1) };

export const OldTest = z.object({
  name: Name,
  /** It passed on the base. `renamed`: its text was edited, and others have come. `unloaded`: it cannot start. */
  now: z.enum(["fails", "unloaded", "skipped", "gone", "renamed"]),
  /** It fails as the head has it too: the change breaks a test that it did not think of. */
  on_head: z.boolean().optional(),
  path: Place.path.optional(),
  line: Place.line.optional(),
});
export type OldTest = z.infer<typeof OldTest>;

export const Survivor = z.object({ ...Place, from: Name, to: Name });
export type Survivor = z.infer<typeof Survivor>;

export const Mutation = z.object({
  killed: Count,
  survived: Count,
  /** For want of time. Mutants that do not compile are in none of the counts. */
  untried: Count,
  survivors: z.array(Survivor).max(MOST_LISTED),
  /** The change edits code that was there, and a test ran to a failure on that code. */
  old_code_failed: z.boolean(),
});
export type Mutation = z.infer<typeof Mutation>;

/** All but `summary`, `head` and `base` is absent from the proof of a worker that reads no reports. */
export const Proof = z.object({
  summary: z.string(),
  /** In the order of the brief. The base is run only if every suite passed on the head. */
  suites: z.array(
    z.object({
      head: TestRun,
      base: TestRun.optional(),
      /** The tests that went from not passing to passed. Absent if the command reports on none by name. */
      proving: z.array(Name).max(MOST_LISTED).optional(),
    }),
  ),
  old: z
    .object({
      /** Whether any of the base's tests could be run. */
      ran: z.boolean(),
      tests: z.array(OldTest).max(MOST_LISTED),
      more: Count,
    })
    .optional(),
  mutation: Mutation.optional(),
  /** Absent unless the tests wrote a coverage report. */
  unreached: Unreached.optional(),
  /** What was left undone, and why. */
  unchecked: z.array(z.string().max(1000)).max(MOST_LISTED).optional(),
});
export type Proof = z.infer<typeof Proof>;
