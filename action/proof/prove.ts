import { realpath, rm } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import type { Environment } from "../environment.ts";
import type { Log } from "../log.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { type Proof, ProofBrief, type Suite, type TestRun } from "../protocol/proof.ts";
import type { Repository } from "../workspace/checkout.ts";
import { type Bench, runTests } from "./run-tests.ts";
import { invocationsOf } from "./runners.ts";

export interface ProveOptions {
  assignment: Assignment;
  repository: Repository;
  workspace: string;
  env: Environment;
  folder: string;
  log: Log;
  signal: AbortSignal;
}

/** Where a suite takes several commands, the first of these that one of them gave is the suite's outcome. */
const GRAVITY: TestRun["outcome"][] = ["broken", "failed", "timed-out", "empty", "passed"];

/** Runs the change's tests with and without its code. The App judges what that shows. */
export async function prove({ assignment, repository, workspace, env, log, signal }: ProveOptions): Promise<Proof> {
  const { suites, revert, timeout_minutes } = ProofBrief.parse(assignment.brief);
  const bench = { workspace, env, log, signal, timeoutMs: timeout_minutes * 60_000 };
  const runAll = (title: string) =>
    log.group(title, async () => {
      const runs: TestRun[] = [];
      for (const suite of suites) runs.push(await runSuite(suite, bench));
      return runs;
    });

  let heads = await runAll("The tests, with the change");
  let bases: TestRun[] = [];
  if (revert.length > 0 && heads.every(({ outcome }) => outcome === "passed")) {
    const base = String(await repository.inHistory(["merge-base", repository.trusted, repository.sha])).trim();
    await putInPlace(repository, base, revert);
    bases = await runAll("The tests, without the change");
    await putInPlace(repository, repository.sha, revert);
    // A test that passes only the first time it is run would otherwise seem to depend on the change.
    if (bases.some(({ outcome }) => outcome !== "passed")) heads = await runAll("The tests, with the change again");
  }
  const outcomes = (runs: TestRun[]) => runs.map(({ outcome }) => outcome).join(", ") || "not run";
  return {
    summary: `With the change: ${outcomes(heads)}. Without it: ${outcomes(bases)}.`,
    suites: heads.map((head, index) => ({ head, base: bases[index] })),
  };
}

export async function runSuite(suite: Suite, bench: Bench): Promise<TestRun> {
  if (suite.prepare) {
    const prepared = await runTests({ command: suite.prepare, directory: suite.directory ?? ".", tests: [] }, bench);
    // A build that compiles the tests fails on the base for want of what the change adds, as an import would.
    if (prepared.outcome !== "passed") return prepared;
  }
  const runs: TestRun[] = [];
  for (const invocation of await invocationsOf(suite, bench.workspace)) runs.push(await runTests(invocation, bench));
  return runs.reduce((worst, run) => (GRAVITY.indexOf(run.outcome) < GRAVITY.indexOf(worst.outcome) ? run : worst));
}

/** The files change in the workspace itself, because that is where an editable install or a linked package looks. */
async function putInPlace(repository: Repository, commit: string, paths: string[]): Promise<void> {
  // Python trusts bytecode whose source has the same size and second, and a leftover folder imports as a package.
  const root = await realpath(repository.workspace);
  for (const folder of new Set(paths.filter((path) => path.endsWith(".py")).map(dirname))) {
    const real = await realpath(join(root, folder)).catch(() => "");
    if (`${real}${sep}`.startsWith(root + sep)) await rm(join(real, "__pycache__"), { recursive: true, force: true });
  }
  const restore = [
    "restore",
    `--source=${commit}`,
    "--staged",
    "--worktree",
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
  await repository.inWorkspace(["--literal-pathspecs", ...restore], paths.join("\0"));
}
