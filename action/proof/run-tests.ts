import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { type Environment, withProjectPrograms } from "../environment.ts";
import { type Log, Tail } from "../log.ts";
import { confine, confinement } from "../process/confine.ts";
import { runProcess, SHELL } from "../process/spawn.ts";
import type { Suite, TestRun } from "../protocol/proof.ts";
import { type Call, dialectOf } from "./dialects.ts";
import type { TestCase } from "./reports.ts";
import { type Invocation, invocationsOf, throughScript } from "./runners.ts";

export interface Bench {
  workspace: string;
  env: Environment;
  timeoutMs: number;
  log: Pick<Log, "line" | "group">;
  signal: AbortSignal;
  /** Tests that fail here with or without the change. */
  aside?: TestCase[];
}

const NO_RUNNER = "No package.json above these tests names a test runner that Legion knows. Set tdd.command.";

/** What a launcher says when the runner is not there. A test's own failure to import reads differently. */
const NOT_STARTED =
  /^\S*python[\d.]*: (No module named|can't open file)|^error: Failed to spawn|^npm (error|ERR!) (Missing script|could not determine)|^Command not found:|: error: unrecognized arguments:/m;
const NO_TESTS = /^(No tests found|No test files found|Error: No test files found|Ran 0 tests)/m;

/** `how` is the end of a process, in the words of `runProcess`. */
export function outcomeOf({
  command,
  how,
  output,
}: {
  command: string;
  how: string;
  output: string;
}): TestRun["outcome"] {
  const status = Number(/^exited with status (\d+)$/.exec(how)?.[1]);
  if (status === 0) return "passed";
  if (Number.isNaN(status) || [126, 127, 137, 143].includes(status)) return "broken";
  // A test's captured output can quote anything, but then the runner did start.
  const ran = /\b\d+ (failed|passed|failing)\b|^# fail \d/m.test(output);
  if (!ran && NOT_STARTED.test(output)) return "broken";
  // Under confinement, a signal shows as a status of 128 and its number.
  if (!ran && status > 128 && status < 160) return "broken";
  const isPytest = /\bpytest\b/.test(command);
  if (isPytest && status === 3) return "broken";
  return (isPytest && status === 5) || (!ran && NO_TESTS.test(output)) ? "empty" : "failed";
}

/** A run, with each test's result. There are none if the runner is unknown, or could not load the tests. */
export interface Ran {
  run: TestRun;
  cases: TestCase[];
  /** The runner is one that names its tests. */
  reports?: boolean;
}

/** A longer list of names would not fit a command line. */
export const MOST_SELECTED = 200;

/** Every test of the suite's packages, or only some of those in its files. */
export interface Selection {
  whole?: boolean;
  only?: TestCase[];
}

/** Where a suite takes several commands, the first of these that one of them gave is the suite's outcome. */
const GRAVITY: TestRun["outcome"][] = ["broken", "failed", "timed-out", "empty", "passed"];

export const together = (all: Ran[]): Ran => ({
  run: all
    .map(({ run }) => run)
    .reduce((worst, run) => (GRAVITY.indexOf(run.outcome) < GRAVITY.indexOf(worst.outcome) ? run : worst)),
  cases: all.flatMap(({ cases }) => cases),
  reports: all.every(({ reports }) => reports),
});

export async function runSuite(suite: Suite, bench: Bench, selection: Selection = {}): Promise<Ran> {
  if (suite.prepare) {
    const { prepare: command, directory = "." } = suite;
    const { run } = await execute({ command, args: [], directory, shown: command }, bench);
    // A build that compiles the tests fails on the base for want of what the change adds, as an import would.
    if (run.outcome !== "passed") return { run, cases: [] };
  }
  const all: Ran[] = [];
  for (const invocation of await invocationsOf(suite, bench.workspace)) {
    all.push(await runTests(selection.whole ? { ...invocation, tests: [] } : invocation, bench, selection.only));
  }
  return together(all);
}

async function runTests(
  { command: given, directory, tests }: Invocation,
  bench: Bench,
  only?: TestCase[],
): Promise<Ran> {
  if (!given)
    return { run: { outcome: "broken", command: tests.join(" ").slice(0, 2000), output: NO_RUNNER }, cases: [] };
  const cwd = join(bench.workspace, directory);
  // File names come from the change: they are arguments, never shell text, and never read as options.
  const files = tests.map((test) => posix.relative(cwd, join(bench.workspace, test)).replace(/^[-@+]/, "./$&"));
  const { command, runner } = await throughScript(given, cwd);
  const dialect = dialectOf(runner);
  const folder = await mkdtemp(join(confinement()?.shared ?? tmpdir(), "legion-report-"));
  try {
    const aside = only ? [] : (bench.aside ?? []);
    const call: Call = { command, cwd, files, only, aside, report: join(folder, "report"), env: bench.env };
    const started = await dialect.start(call);
    const takesFiles = files.every((file) => started.args.includes(file));
    const shown = [given, ...(takesFiles ? files : [])].join(" ");
    const { run, lines } = await execute({ ...started, command: started.command ?? command, directory, shown }, bench);
    return { run, cases: await dialect.read(call, lines), reports: runner !== undefined };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Of a test's output, only the start of each line is kept for the report, and only so many lines. */
const KEPT = { characters: 1000, lines: 500_000 };

/** A verbose runner says this of each test, which would push the failures out of the end of its output. */
const WENT_WELL = /^\s*(=== (RUN|PAUSE|CONT) |--- PASS: |ok \d+ |test .* \.\.\. ok$)/;

async function execute(
  given: { command: string; args: string[]; env?: Environment; directory: string; shown: string },
  bench: Bench,
): Promise<{ run: TestRun; lines: string[] }> {
  const { command, directory } = given;
  const { workspace, log, signal } = bench;
  const shown = given.shown.slice(0, 2000);
  // Cargo names a test's file on one stream and the test on the other, so their order matters.
  const script = `exec 2>&1\n${command.trimEnd()}${given.args.length > 0 ? ' "$@"' : ""}`;
  const env = { ...environmentFor(directory, bench), ...given.env };
  // An agent wrote these tests, so they get no more reach than it had.
  const launch = await confine({ command: SHELL, args: ["-c", script, "tests", ...given.args], env }, log);
  const ended = new AbortController();
  const timeout = AbortSignal.timeout(Math.max(1, Math.ceil(bench.timeoutMs)));
  const tail = new Tail();
  const lines: string[] = [];
  let how = "";
  log.line(`$ ${shown}`);
  try {
    const events = runProcess({
      ...launch,
      cwd: join(workspace, directory),
      signal: AbortSignal.any([signal, timeout, ended.signal]),
    });
    for await (const event of events) {
      if (event.type === "exit") how = event.how;
      else {
        const line = log.line(event.line);
        if (!WENT_WELL.test(line)) tail.add(line);
        if (lines.length < KEPT.lines) lines.push(line.slice(0, KEPT.characters));
      }
    }
  } finally {
    // A server that one side's tests left running must not answer the other's.
    ended.abort();
  }
  signal.throwIfAborted();
  const output = tail.after(`It ${timeout.aborted ? "ran out of time" : how}.`);
  const outcome = timeout.aborted ? "timed-out" : outcomeOf({ command, how, output });
  return { run: { outcome, command: shown, output }, lines };
}

function environmentFor(directory: string, { workspace, env }: Bench): Environment {
  const { PYTHONPYCACHEPREFIX, ...kept } = withProjectPrograms(env, workspace, directory);
  return { ...kept, CI: "true", NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };
}
