import { z } from "zod";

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

/** A prover's `assignment.brief`. */
export const ProofBrief = z.object({
  suites: z.array(Suite),
  /** The paths to put back as the base has them. With none, only the head is run. */
  revert: z.array(z.string()),
  timeout_minutes: z.number().positive(),
});
export type ProofBrief = z.infer<typeof ProofBrief>;

export const TestRun = z.object({
  /** `empty`: the runner found no test. `broken`: it could not start, or was killed. */
  outcome: z.enum(["passed", "failed", "timed-out", "empty", "broken"]),
  command: z.string().max(2000),
  output: z.string().max(10_000),
});
export type TestRun = z.infer<typeof TestRun>;

export const Proof = z.object({
  summary: z.string(),
  /** In the order of the brief. The base is run only if every suite passed on the head. */
  suites: z.array(z.object({ head: TestRun, base: TestRun.optional() })),
});
export type Proof = z.infer<typeof Proof>;
