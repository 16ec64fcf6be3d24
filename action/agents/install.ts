import { existsSync } from "node:fs";
import { mkdir, mkdtemp } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import { inheritedEnvironment } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import { Tail } from "../log.ts";
import { confinement } from "../process/confine.ts";
import { runProcess } from "../process/spawn.ts";
import type { AgentContext } from "./agent.ts";

/** An agent CLI at the one version whose flags and events its adapter was tested with. */
export interface PinnedCli {
  package: string;
  version: string;
  program: string;
}

type Installer = Pick<AgentContext, "inputs" | "log" | "signal">;

const found = new Map<string, string>();

/** The path of the CLI: from PATH if that version is there, or else newly installed. */
export async function findOrInstall(cli: PinnedCli, context: Installer): Promise<string> {
  const known = found.get(cli.package);
  const command = known && existsSync(known) ? known : await locate(cli, context);
  found.set(cli.package, command);
  await confinement()?.show(command);
  return command;
}

async function locate(cli: PinnedCli, context: Installer): Promise<string> {
  // Not in the session's folder, so that the job's later sessions and assignments install nothing.
  await mkdir(context.inputs.temp, { recursive: true });
  const prefix = await mkdtemp(join(context.inputs.temp, `${cli.program}-`));
  const candidates = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, cli.program))
    .filter((path) => isAbsolute(path) && existsSync(path));
  for (const command of new Set(candidates)) {
    if ((await versionOf(command, prefix, context.signal)) === cli.version) return command;
  }
  await install(cli, prefix, context);
  return join(prefix, "node_modules/.bin", cli.program);
}

async function versionOf(command: string, cwd: string, signal: AbortSignal): Promise<string | undefined> {
  const env = { ...inheritedEnvironment(), HOME: cwd };
  let version: string | undefined;
  for await (const event of runProcess({ command, args: ["--version"], cwd, env, signal })) {
    if (event.type === "stdout") version ??= /\d+\.\d+\.\d+\S*/.exec(event.line)?.[0];
  }
  return version;
}

async function install(cli: PinnedCli, prefix: string, { log, signal }: Installer): Promise<void> {
  const release = `${cli.package}@${cli.version}`;
  // Outside the workspace, the repository's .npmrc cannot choose where the program comes from.
  const args = ["install", "--prefix", prefix, "--no-audit", "--no-fund", release];
  const env = inheritedEnvironment(/^npm_config_/i);
  const remedy = "Let the runner reach its npm registry, or put that version on its PATH.";
  await log.group(`Install ${release}`, async () => {
    const tail = new Tail();
    for await (const event of runProcess({ command: "npm", args, cwd: prefix, env, signal })) {
      if (event.type !== "exit") tail.add(log.line(event.line));
      else if (!event.ok) {
        throw new RunFailure("setup", tail.after(`${release} could not be installed: npm ${event.how}. ${remedy}`));
      }
    }
  });
}
