import picomatch from "picomatch";
import { LESSONS_FOLDER } from "../../../action/protocol/codebase.ts";
import type { Proof, ProofBrief, Suite, TestRun } from "../../../action/protocol/proof.ts";
import { isLessonPath } from "../../engine/commits.ts";
import type { Config } from "../../engine/config.ts";
import { belongsToTests, isSettingsFile, isTestFile, languageOf } from "./integrity/paths.ts";
import type { ChangedFile } from "./types.ts";

/** Changed source, and the suites of which one must fail without it, by their places in the brief. */
export interface Claim {
  source: string[];
  suites: number[];
}

export interface ProofPlan {
  brief: ProofBrief;
  claims: Claim[];
  /** Changed tests that no configured command could run. */
  unrunnable: string[];
}

function matcher(globs: string[]): (path: string) => boolean {
  const matches = picomatch(
    globs.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]),
    { dot: true },
  );
  return (path) => matches(path);
}

/** Decides from the list of files alone what must be proved, and with which commands. */
export function planProof(files: ChangedFile[], tdd: Config["tdd"], lessons = LESSONS_FOLDER): ProofPlan {
  const named = matcher(tdd.tests);
  const exempt = picomatch(tdd.exempt, { dot: true });
  const scopes = tdd.projects.map(({ paths }) => matcher(paths));
  const projectOf = (path: string) => scopes.findIndex((holds) => holds(path));
  const isTest = (path: string) =>
    isTestFile(path) || named(path) || /(^|\/)test\/(?!(setup|helpers?|utils?)\.)[^/]+\.[cm]?js$/.test(path);

  const suites = new Map<string, Suite & { project: number }>();
  const unrunnable: string[] = [];
  for (const { path } of files.filter((file) => isTest(file.path) && file.status !== "deleted" && !file.onlyMoved)) {
    const project = projectOf(path);
    const { command = tdd.command, prepare = tdd.prepare, directory } = tdd.projects[project] ?? {};
    const foreign = /\bpytest\b/.test(command) && languageOf(path) !== "python";
    if (foreign && !languageOf(path)) {
      unrunnable.push(path);
      continue;
    }
    const key = `${project} ${foreign}`;
    const suite = suites.get(key) ?? { project, command: foreign ? undefined : command, prepare, directory, tests: [] };
    suite.tests.push(path);
    suites.set(key, suite);
  }

  const touched = files.flatMap(({ path, previousPath }) => (previousPath ? [previousPath, path] : [path]));
  // Tests keep their helpers, and the runner its settings, so that the base fails for the code's sake alone.
  const revert = touched.filter(
    (path) => !isTest(path) && !belongsToTests(path) && !isSettingsFile(path) && !isLessonPath(path, lessons),
  );
  const source = revert.filter((path) => !exempt(path));
  const all = [...suites.values()];
  const claims = [...new Set(source.map(projectOf))].map((project) => ({
    source: source.filter((path) => projectOf(path) === project),
    // Code outside every project is shared, so a test in any of them may prove it.
    suites: all.flatMap((suite, index) => (project < 0 || suite.project === project ? [index] : [])),
  }));
  const brief = {
    suites: all.map(({ project, ...suite }) => suite),
    revert: source.length > 0 ? revert : [],
    timeout_minutes: tdd.timeout_minutes,
  };
  return { brief, claims, unrunnable };
}

export type Judgement =
  | { kind: "proved" }
  /** Nothing was learned about the change. */
  | { kind: "broken"; run?: TestRun }
  | { kind: "failing"; run: TestRun }
  | { kind: "unproved"; claims: Claim[] };

/** A test that hangs without the change, and passes with it, has failed first too. */
const isRed = (run: TestRun | undefined) => run?.outcome === "failed" || run?.outcome === "timed-out";

export function judgeProof({ brief, claims }: ProofPlan, { suites }: Proof): Judgement {
  if (suites.length !== brief.suites.length) return { kind: "broken" };
  const heads = suites.map(({ head }) => head);
  const unstarted = heads.find(({ outcome }) => outcome === "broken");
  if (unstarted) return { kind: "broken", run: unstarted };
  const failing = heads.find(({ outcome }) => outcome !== "passed");
  if (failing) return { kind: "failing", run: failing };

  const open = claims.filter((claim) => !claim.suites.some((index) => isRed(suites[index]?.base)));
  const bases = open.flatMap((claim) => claim.suites.map((index) => suites[index]?.base));
  const unknown = bases.findIndex((run) => !run || run.outcome === "broken");
  if (unknown >= 0) return { kind: "broken", run: bases[unknown] };
  return open.length > 0 ? { kind: "unproved", claims: open } : { kind: "proved" };
}
