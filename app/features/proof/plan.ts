import picomatch from "picomatch";
import { LESSONS_FOLDER } from "../../../action/protocol/codebase.ts";
import type { ProofBrief, Suite } from "../../../action/protocol/proof.ts";
import { languageOf } from "../../../action/protocol/syntax/language.ts";
import { type RunnerName, runnerIn } from "../../../action/protocol/test-command.ts";
import { isLessonPath } from "../../engine/commits.ts";
import type { Config } from "../../engine/config.ts";
import { belongsToTests, isSettingsFile, isTestFile } from "./integrity/paths.ts";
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

/** Runners that can run the tests of one language only. */
const LANGUAGES: Partial<Record<RunnerName, RegExp>> = {
  pytest: /\.py$/,
  go: /\.go$/,
  cargo: /\.rs$/,
  maven: /\.(java|kt|groovy|scala)$/,
  gradle: /\.(java|kt|groovy|scala)$/,
};

/** Mocha, AVA and Node take every script in `test/` for a test, whatever its name, and AVA those below it too. */
const IN_TEST_FOLDER = /(^|\/)tests?\/(?!_|(setup|helpers?|utils?|common)\.)[^/]+(?<!\.d)\.[cm]?[jt]s$/;
const BELOW_TEST_FOLDER = /(^|\/)tests?\/((?!_|(helpers?|fixtures?|utils?|support)\/)[^/]+\/)+[^_/][^/]*\.[cm]?[jt]s$/;
const OTHER_TESTS =
  /(^|\/)test\.[cm]?[jt]s$|(^|\/)tests\/.*\.rs$|(^|[/_])tests?\.rs$|(^|\/)src\/test\/.*\/Test[A-Z]\w*\.java$/;
/** Beside the tests' own folders, these decide which tests run, and against what. */
const HARNESS =
  /(^|\/)(GNUmakefile|[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|noxfile\.py|(run[_-]?)?tests?\.sh|(jest|vitest)\.setup\.\w+|setupTests\.\w+)$|\.(snap|golden|ambr)$/;
const BUILD_FILE = /(^|\/)(Cargo\.toml|pom\.xml|[\w-]+\.gradle(\.kts)?)$|^\.github\/workflows\//;

interface Circumstances {
  /** The change claims to leave behaviour as it is, so all the base's tests must pass. */
  refactor?: boolean;
  /** Nothing else runs the tests that the change leaves alone. */
  withoutCi?: boolean;
}

/** Decides from the list of files alone what must be proved, and with which commands. */
export function planProof(
  files: ChangedFile[],
  tdd: Config["tdd"],
  lessons = LESSONS_FOLDER,
  { refactor, withoutCi }: Circumstances = {},
): ProofPlan {
  const named = matcher(tdd.tests);
  const exempt = picomatch(tdd.exempt, { dot: true });
  const scopes = tdd.projects.map(({ paths }) => matcher(paths));
  const projectOf = (path: string) => scopes.findIndex((holds) => holds(path));
  const runnerOf = (path: string) => runnerIn(tdd.projects[projectOf(path)]?.command ?? tdd.command);
  const isTest = (path: string) => {
    const runner = runnerOf(path);
    if (isTestFile(path) || named(path) || OTHER_TESTS.test(path)) return true;
    return (
      (runner !== "vitest" && runner !== "jest" && IN_TEST_FOLDER.test(path)) ||
      (runner === "ava" && BELOW_TEST_FOLDER.test(path))
    );
  };
  // Any Rust file may have tests in it, and a command that names no runner may start Cargo.
  const holdsTests = (path: string) =>
    isTest(path) || (path.endsWith(".rs") && (runnerOf(path) ?? "cargo") === "cargo" && !exempt(path));

  const suitesOf = (paths: string[]) => {
    const suites = new Map<string, Suite & { project: number }>();
    const unrunnable: string[] = [];
    for (const path of paths) {
      const project = projectOf(path);
      const { command = tdd.command, prepare = tdd.prepare, directory } = tdd.projects[project] ?? {};
      const runner = runnerOf(path);
      const foreign = runner !== undefined && LANGUAGES[runner]?.test(path) === false;
      if (foreign && languageOf(path) !== "script") {
        unrunnable.push(path);
        continue;
      }
      const key = `${project} ${foreign}`;
      const suite = suites.get(key) ?? {
        project,
        command: foreign ? undefined : command,
        prepare,
        directory,
        tests: [],
      };
      suite.tests.push(path);
      suites.set(key, suite);
    }
    const all = [...suites.values()];
    return {
      projects: all.map(({ project }) => project),
      suites: all.map(({ project, ...suite }) => suite),
      unrunnable,
    };
  };
  const edited = files.filter(({ onlyMoved }) => !onlyMoved);
  const { suites, projects, unrunnable } = suitesOf(
    edited.flatMap(({ path, status }) => (status !== "deleted" && holdsTests(path) ? path : [])),
  );

  const touched = files.flatMap(({ path, previousPath }) => (previousPath ? [previousPath, path] : [path]));
  const supportsTests = (path: string) => !isTest(path) && (belongsToTests(path) || HARNESS.test(path));
  const setsUp = (path: string) => isSettingsFile(path) || BUILD_FILE.test(path);
  const restore = touched.filter((path) => isTest(path) || supportsTests(path) || setsUp(path));
  // Tests keep their helpers, and the runner its settings, so that the base fails for the code's sake alone.
  const revert = touched.filter(
    (path) =>
      !restore.includes(path) && !isLessonPath(path, lessons) && !/(^|\/)(go\.(mod|sum)|Cargo\.lock)$/.test(path),
  );
  const source = revert.filter((path) => !exempt(path));
  const claims = [...new Set(source.map(projectOf))].map((project) => ({
    source: source.filter((path) => projectOf(path) === project),
    // Code outside every project is shared, so a test in any of them may prove it.
    suites: projects.flatMap((one, index) => (project < 0 || one === project ? [index] : [])),
  }));

  // A fixture can reach any test. One that is new can reach the old ones only if the runner loads it unasked.
  const reachesAll = files.some(
    ({ path, status }) => supportsTests(path) && (status !== "added" || /conftest|__mocks__|setup/i.test(path)),
  );
  const needsAll = reachesAll || Boolean(refactor);
  const wantsAll = needsAll || withoutCi || touched.some(setsUp);
  const somewhere = [...suites.flatMap(({ tests }) => tests), ...source.filter(languageOf)];
  const old = {
    suites: suitesOf(
      edited.flatMap(({ path, previousPath = path, status }) =>
        status !== "added" && holdsTests(previousPath) ? previousPath : [],
      ),
    ).suites,
    whole: wantsAll ? suitesOf([...new Set(somewhere.length > 0 ? somewhere : source)]).suites : [],
    whole_if_quick: !needsAll,
    restore,
  };
  const brief = {
    suites,
    revert: source.length > 0 ? revert : [],
    timeout_minutes: tdd.timeout_minutes,
    old,
    mutate: tdd.mutation_seconds === 0 ? undefined : { paths: source, seconds: tdd.mutation_seconds },
  };
  return { brief, claims, unrunnable };
}

/** Whether there is anything to run. */
export const needsRun = ({ brief }: ProofPlan): boolean =>
  brief.suites.length > 0 || (brief.old !== undefined && !brief.old.whole_if_quick && brief.old.whole.length > 0);

/** The plan, less its claims about source in which no test could notice the change. */
export const withoutInert = (plan: ProofPlan, isInert: (claim: Claim) => boolean): ProofPlan => ({
  ...plan,
  claims: plan.claims.filter((claim) => !isInert(claim)),
});
