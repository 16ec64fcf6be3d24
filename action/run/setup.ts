import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { type Environment, inheritedEnvironment, packageStores } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import { type Log, Tail } from "../log.ts";
import { runLasting } from "../process/lasting.ts";
import { readShared } from "../process/shared-files.ts";
import { type ProcessEvent, type ProcessOptions, runProcess, SHELL } from "../process/spawn.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { spellingsOf } from "../secrets.ts";
import type { Command } from "./scope.ts";

export type Start = (command: Command, launch: ProcessOptions) => AsyncIterable<ProcessEvent>;

export interface SetupOptions {
  assignment: Pick<Assignment, "setup" | "env">;
  /** Those of the config's commands that this work needs. */
  commands: Command[];
  setupSecrets: Map<string, string>;
  /** The workspace holds commits that the default branch lacks, which an agent may have written. */
  onBranch: boolean;
  workspace: string;
  folder: string;
  log: Pick<Log, "line" | "group" | "drained">;
  /** Services that a command leaves running last until this is aborted. */
  signal: AbortSignal;
  /** Under `confinement`, this decides where each command runs. */
  start?: Start;
}

export interface SetupOutcome {
  /** Through $GITHUB_ENV and $GITHUB_PATH, for the agent. */
  exported: Environment;
  /** The command that failed and those after it, with what went wrong. */
  broken?: { failure: RunFailure; unfinished: Command[] };
}

/** Confinement takes `sudo` away. Playwright calls it for `--with-deps` and `install-deps`. */
export const needsRoot = (command: string) => /(?:^|[\s;&|(/])(?:sudo|--with-deps|install-deps)(?:\s|$)/.test(command);

const CONFINED = "It ran confined, so it could not use `sudo` without naming it.";

const ENV_FILE = "setup.env";

/** The agent can read set-up's folder, and $GITHUB_ENV holds the secrets that its environment is spared. */
export const forgetExports = (folder: string) => rm(join(folder, ENV_FILE), { force: true, recursive: true });

/** Runs the config's `setup` up to the first command that fails. Throws if a secret is missing. */
export async function runSetup(options: SetupOptions): Promise<SetupOutcome> {
  const { assignment, commands, setupSecrets, workspace, folder, log } = options;
  const { setup } = assignment;
  if (!setup || (commands.length === 0 && !options.start)) return { exported: {} };
  const secrets = pickSecrets(setup.secrets, setupSecrets);
  const files = { GITHUB_ENV: join(folder, ENV_FILE), GITHUB_PATH: join(folder, "setup.path") };
  // What an earlier call exported stays.
  await Promise.all(Object.values(files).map((file) => writeFile(file, "", { flag: "a" })));

  const shared: Environment = { ...inheritedEnvironment(), ...packageStores(), ...assignment.env };
  const base = { ...shared, GITHUB_WORKSPACE: workspace, RUNNER_TEMP: folder, ...setup.env, ...secrets };
  let exported = await readExports(files, shared.PATH);
  let broken: SetupOutcome["broken"];
  for (const [index, command] of commands.entries()) {
    try {
      await runCommand(command, { ...base, ...exported, ...files }, options);
      exported = await readExports(files, shared.PATH);
    } catch (failure) {
      if (!(failure instanceof RunFailure)) throw failure;
      broken = { failure, unfinished: commands.slice(index) };
      break;
    }
  }
  return { exported: withoutSecrets(exported, Object.values(secrets), log), broken };
}

async function runCommand(
  given: Command,
  env: Environment,
  { onBranch, workspace, log, signal, start }: SetupOptions,
): Promise<void> {
  const { run: command, directory = "." } = given;
  const cwd = join(workspace, directory);
  if (!existsSync(cwd)) {
    const remedy = "Correct its `directory` in .github/legion.yml.";
    throw new RunFailure("setup", `\`${command}\` is to run in ${directory}, which does not exist. ${remedy}`);
  }
  const args = [...(SHELL.endsWith("bash") ? ["-eo", "pipefail", "-c"] : ["-ec"]), command];
  const launch = { command: SHELL, args, cwd, env, signal };
  const confined = onBranch && !needsRoot(command);
  await log.group(`Set-up: ${command.trim().split("\n")[0]}`, async () => {
    if (!start && onBranch && !confined)
      log.line("This command needs `sudo`, so it runs unconfined on the branch's files.");
    const tail = new Tail();
    for await (const event of start?.(given, launch) ?? (confined ? runLasting(launch, log) : runProcess(launch))) {
      await log.drained(signal);
      if (event.type !== "exit") tail.add(log.line(event.line));
      else if (!event.ok) {
        const hint = (start ? !needsRoot(command) : confined) && /\bsudo\b/.test(tail.after("")) ? ` ${CONFINED}` : "";
        throw new RunFailure("setup", tail.after(`The set-up command \`${command}\` ${event.how}.${hint}`));
      }
    }
  });
}

function pickSecrets(names: string[], given: Map<string, string>): Environment {
  const missing = names.filter((name) => !given.get(name));
  if (missing.length === 0) return Object.fromEntries([...given].filter(([name]) => names.includes(name)));
  throw new RunFailure(
    "setup",
    `Set-up needs ${missing.join(", ")}, which the repository's secret SETUP_SECRETS does not hold. ` +
      "Add a NAME=value line there for each, and check that .github/workflows/legion.yml passes SETUP_SECRETS on.",
  );
}

async function readExports(files: { GITHUB_ENV: string; GITHUB_PATH: string }, path?: string): Promise<Environment> {
  const exported = parseEnvFile(await readShared(files.GITHUB_ENV));
  const folders = (await readShared(files.GITHUB_PATH)).split(/\r?\n/).filter(Boolean);
  if (folders.length === 0) return exported;
  return { ...exported, PATH: [...folders.reverse(), exported.PATH ?? path].filter(Boolean).join(delimiter) };
}

/** Reads GitHub's format: `NAME=value`, or `NAME<<END` and then lines up to `END`. */
export function parseEnvFile(text: string): Environment {
  const env: Environment = {};
  const lines = text.split(/\r?\n/);
  for (let line = lines.shift(); line !== undefined; line = lines.shift()) {
    if (!line.trim()) continue;
    const [, name, operator, rest = ""] = /^([^=]+?)(=|<<)(.*)$/.exec(line) ?? [];
    const end = operator === "<<" ? lines.indexOf(rest) : 0;
    if (!name || end < 0) {
      throw new RunFailure("setup", "Set-up wrote something to $GITHUB_ENV that is neither NAME=value nor NAME<<END.");
    }
    env[name] =
      operator === "="
        ? rest
        : lines
            .splice(0, end + 1)
            .slice(0, -1)
            .join("\n");
  }
  return env;
}

function withoutSecrets(exported: Environment, secrets: string[], log: Pick<Log, "line">): Environment {
  const spellings = secrets.flatMap(spellingsOf);
  const safe: Environment = {};
  for (const [name, value] of Object.entries(exported)) {
    if (spellings.some((text) => `${name}=${value}`.includes(text))) {
      log.line(`${name} holds a set-up secret, so the agent does not get it.`);
    } else safe[name] = value;
  }
  return safe;
}
