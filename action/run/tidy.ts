import { join, posix } from "node:path";
import { type Environment, withProjectPrograms } from "../environment.ts";
import { Tail } from "../log.ts";
import { confine } from "../process/confine.ts";
import { writeShared } from "../process/shared-files.ts";
import { abortAfter, scoped } from "../process/signals.ts";
import { runProcess, SHELL, shellWord } from "../process/spawn.ts";
import { QuickCheck } from "../protocol/checks.ts";
import { type Baseline, editedFiles } from "../workspace/changes.ts";
import type { Repository } from "../workspace/checkout.ts";
import { readTrusted } from "../workspace/history.ts";
import type { Run } from "./context.ts";
import { type Command, filesInScope, spelledOut } from "./scope.ts";

const HOOKS = ".pre-commit-config.yaml";
const TIMEOUT_MINUTES = 10;
/** The shell's statuses for a program that cannot be run or found. */
const NOT_INSTALLED = [126, 127];

interface Fixer extends Command {
  name: string;
  /** For a program whose status does not tell a fault in the files from its own: what a line adds to their number. */
  faultsIn?(line: string): number;
}

/** pre-commit also exits with 1 for a config that it cannot read, and says `Failed` of a hook that it cannot start. */
function hookFaultsIn(line: string): number {
  if (/^Executable `.+` not found$/.test(line)) return -1;
  return line.endsWith(".Failed") ? 1 : 0;
}

interface Tidying {
  repository: Repository;
  baseline: Baseline;
  folder: string;
  env: Environment;
}

/** Runs the fixers on the changed files, then the quick checks, and gives the output of those that still fail. */
export async function tidy(run: Run, tidying: Tidying): Promise<string | undefined> {
  const fixers = await fixersOf(run, tidying);
  const failures: string[] = [];
  for (const fixer of fixers) {
    const attempt = async () => {
      // Listed anew each time, because a fixer may rename or delete.
      const files = await filesFor(fixer, await editedFiles(tidying.repository, tidying.baseline));
      if (files.length === 0) return undefined;
      return run.log.group(`Tidy: ${fixer.name}`, () => runFixer(run, { fixer, files, env: tidying.env }));
    };
    // Many fixers fail whenever they have changed a file, so only a second failure counts.
    const failure = (await attempt()) && (await attempt());
    if (failure) failures.push(failure);
  }
  const checks = QuickCheck.array().safeParse(run.assignment.brief.quick_checks).data ?? [];
  const hasEdited = checks.length > 0 && (await editedFiles(tidying.repository, tidying.baseline)).length > 0;
  for (const check of hasEdited ? checks : []) {
    const fixer = { ...check, name: check.run.trim() };
    const failure = await run.log.group(`Check: ${fixer.name}`, () => runFixer(run, { fixer, env: tidying.env }));
    if (failure) failures.push(failure);
  }
  return failures.join("\n\n") || undefined;
}

async function fixersOf({ assignment }: Run, { repository, folder }: Tidying): Promise<Fixer[]> {
  if (!assignment.tidy) return [];
  const configured = assignment.tidy.fixers?.map(spelledOut);
  if (configured) return configured.map((fixer) => ({ ...fixer, name: fixer.run.trim() }));

  const hooks = await readTrusted(repository, HOOKS);
  if (hooks === undefined) return [];
  const config = join(folder, HOOKS);
  await writeShared(config, hooks);
  const run = `pre-commit run --color never --config ${shellWord(config)} --files`;
  return [{ name: "pre-commit", run, faultsIn: hookFaultsIn }];
}

/** A fixer's share of the files, as it names them from its own directory. */
export async function filesFor(fixer: Command, files: string[]): Promise<string[]> {
  const relative = (await filesInScope(fixer, files)).map((file) => posix.relative(fixer.directory ?? ".", file));
  // A name that starts with a dash would pass for an option.
  return relative.filter((file) => !file.startsWith("../")).map((file) => (file.startsWith("-") ? `./${file}` : file));
}

function runFixer(
  { inputs, log, note, heartbeats }: Run,
  { fixer, files, env }: { fixer: Fixer; files?: string[]; env: Environment },
): Promise<string | undefined> {
  return scoped(heartbeats.working, async (scope) => {
    abortAfter(scope, TIMEOUT_MINUTES * 60_000, new Error("Out of time."));
    const args = files ? ["-c", `${fixer.run.trim()} "$@"`, "tidy", ...files] : ["-c", fixer.run];
    const cwd = join(inputs.workspace, fixer.directory ?? ".");
    const equipped = withProjectPrograms(env, inputs.workspace, fixer.directory);
    // A fixer may be a script that the agent has just edited, so it gets no more reach than the agent.
    const launch = await confine({ command: SHELL, args, env: equipped }, log);
    const tail = new Tail();
    let faults = 0;
    for await (const event of runProcess({ ...launch, cwd, signal: scope.signal })) {
      if (event.type !== "exit") {
        faults += fixer.faultsIn?.(event.line) ?? 0;
        tail.add(log.line(event.line));
        await log.drained(scope.signal);
        continue;
      }
      heartbeats.working.throwIfAborted();
      if (event.ok) break;
      const foundFault = fixer.faultsIn ? faults > 0 : event.code !== null && !NOT_INSTALLED.includes(event.code);
      if (scope.signal.aborted) note(`\`${fixer.name}\` was stopped after ${TIMEOUT_MINUTES} minutes.`);
      else if (foundFault) return tail.after(`\`${fixer.name}\` ${event.how}.`);
      else
        note(`\`${fixer.name}\` could not run in full. The job's log says why; \`setup\` must install what it needs.`);
    }
    return undefined;
  });
}
