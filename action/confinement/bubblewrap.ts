import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { inheritedEnvironment } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import type { Log } from "../log.ts";
import type { Launch } from "../process/confine.ts";
import { findProgram } from "../process/programs.ts";

const run = promisify(execFile);

export interface Programs {
  bwrap: string;
  nsenter: string;
}

const ALLOW_NAMESPACES = "sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0";
const INSTALL = "apt-get -o DPkg::Lock::Timeout=120 install --yes --quiet --no-install-recommends bubblewrap";
const PREPARE_MS = 5 * 60_000;
const ISOLATED = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"];
const OWN_DEVICES = ["--proc", "/proc", "--dev", "/dev"];

/** The programs, once a trial has shown that they work here, or else the cause and the remedy. */
export async function tryBubblewrap(): Promise<Programs | { problem: string }> {
  if (process.platform !== "linux") return { problem: "That takes Linux." };
  const [bwrap, nsenter] = [findProgram("bwrap"), findProgram("nsenter")];
  if (!bwrap) return { problem: "There is no `bwrap` on the PATH. Install the package bubblewrap." };
  if (!nsenter) return { problem: "There is no `nsenter` on the PATH. Install the package util-linux." };
  try {
    const args = [...ISOLATED, "--unshare-net", "--ro-bind", "/", "/", ...OWN_DEVICES, "/bin/sh", "-c", ":"];
    await run(bwrap, args, { env: {}, cwd: "/", timeout: 30_000 });
    return { bwrap, nsenter };
  } catch (error) {
    const said = String((error as { stderr?: string }).stderr || error).trim();
    const remedy = `On Ubuntu, run \`sudo ${ALLOW_NAMESPACES}\`; in a container, allow user namespaces and mounting /proc.`;
    return { problem: `Bubblewrap cannot make its namespaces (${said}). ${remedy}` };
  }
}

/** Only a throw-away machine is changed. Its image's package lists are usually fresh enough to save an update. */
async function prepareHostedRunner(log: Pick<Log, "line">): Promise<void> {
  log.line("Preparing this GitHub-hosted runner for confinement.");
  const install = findProgram("bwrap") ? [] : [`${INSTALL} || { apt-get update --quiet; ${INSTALL}; }`];
  const args = ["--non-interactive", "sh", "-c", [ALLOW_NAMESPACES, ...install].join("; ")];
  await run("sudo", args, { env: inheritedEnvironment(), cwd: "/", timeout: PREPARE_MS }).catch((error) =>
    log.line(String(error.stderr || error)),
  );
}

export const cannotConfine = (problem: string) =>
  new RunFailure(
    "setup",
    `The config asks for \`confinement\`, which this runner cannot give, so no agent was started. ${problem} ` +
      "Or remove the key from .github/legion.yml, and agents run unconfined.",
  );

export async function requireBubblewrap(log: Pick<Log, "line">): Promise<Programs> {
  let found = await tryBubblewrap();
  if ("problem" in found && process.env.RUNNER_ENVIRONMENT === "github-hosted" && process.platform === "linux") {
    await prepareHostedRunner(log);
    found = await tryBubblewrap();
  }
  if ("problem" in found) throw cannotConfine(found.problem);
  return found;
}

/** The C library obeys these as a program starts. nsenter and bwrap start outside, so they must not get them. */
const STEERS_LOADER = /^(LD_|GLIBC_|GCONV_|MALLOC_|LC_|LANG|LOCPATH$|NLSPATH$)/;

/** Runs a command among these mounts, in the network of the process `pid`. */
export function bubblewrapped(
  { command, args, env }: Launch,
  { bwrap, nsenter, pid, mounts }: Programs & { pid: number; mounts: string[] },
): Launch {
  const variables = Object.entries(env);
  // The rest stay off the command line, which every user of the machine can read.
  const late = variables.filter(([name]) => STEERS_LOADER.test(name));
  return {
    command: nsenter,
    args: [
      ...[`--target=${pid}`, "--user", "--net", "--preserve-credentials", bwrap, ...ISOLATED, ...OWN_DEVICES],
      ...[...mounts, ...late.flatMap((variable) => ["--setenv", ...variable]), "--", command, ...args],
    ],
    env: Object.fromEntries(variables.filter((variable) => !late.includes(variable))),
  };
}
