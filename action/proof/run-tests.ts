import { join, posix } from "node:path";
import { type Environment, withProjectPrograms } from "../environment.ts";
import { type Log, Tail } from "../log.ts";
import { confine } from "../process/confine.ts";
import { runProcess, SHELL } from "../process/spawn.ts";
import type { TestRun } from "../protocol/proof.ts";
import type { Invocation } from "./runners.ts";

export interface Bench {
  workspace: string;
  env: Environment;
  timeoutMs: number;
  log: Log;
  signal: AbortSignal;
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

export async function runTests({ command, directory, tests }: Invocation, bench: Bench): Promise<TestRun> {
  if (!command) return { outcome: "broken", command: tests.join(" ").slice(0, 2000), output: NO_RUNNER };
  const { workspace, log, signal } = bench;
  // File names come from the change: they are arguments, never shell text, and never read as options.
  const files = tests.map((test) =>
    posix.relative(join(workspace, directory), join(workspace, test)).replace(/^[-@+]/, "./$&"),
  );
  const shown = [command, ...files].join(" ").slice(0, 2000);
  const args = ["-c", files.length > 0 ? `${command} "$@"` : command, "tests", ...files];
  // An agent wrote these tests, so they get no more reach than it had.
  const launch = await confine({ command: SHELL, args, env: environmentFor(directory, bench) }, log);
  const ended = new AbortController();
  const timeout = AbortSignal.timeout(Math.ceil(bench.timeoutMs));
  const tail = new Tail();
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
      else tail.add(log.line(event.line));
    }
  } finally {
    // A server that one side's tests left running must not answer the other's.
    ended.abort();
  }
  signal.throwIfAborted();
  const output = tail.after(`It ${timeout.aborted ? "ran out of time" : how}.`);
  return { outcome: timeout.aborted ? "timed-out" : outcomeOf({ command, how, output }), command: shown, output };
}

function environmentFor(directory: string, { workspace, env }: Bench): Environment {
  const { PYTHONPYCACHEPREFIX, ...kept } = withProjectPrograms(env, workspace, directory);
  return { ...kept, CI: "true", NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };
}
