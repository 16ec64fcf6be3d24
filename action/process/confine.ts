import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import type { Confinement } from "../confinement/confinement.ts";
import type { Environment } from "../environment.ts";
import type { Log } from "../log.ts";
import { Confined } from "../protocol/confinement.ts";
import type { Secrets } from "../secrets.ts";

export interface Launch {
  command: string;
  args: string[];
  env: Environment;
}

let current: Confinement | undefined;

/** A job has one at a time. It is kept here, so that no caller of `confine` can forget to pass it on. */
export const confinement = (): Confinement | undefined => current;

export function useConfinement(next: Confinement | undefined): void {
  current?.close();
  current = next;
}

/** For a config without `confinement`: a process namespace, by whichever of these the runner has and allows. */
const PROCESSES_ONLY = [
  "/usr/bin/bwrap --dev-bind / / --unshare-user --unshare-pid --proc /proc --die-with-parent --".split(" "),
  [
    ..."/usr/bin/unshare --map-current-user --pid --fork --kill-child --mount-proc".split(" "),
    // The first process of a namespace must reap orphans and ignores signals, so a shell takes that place.
    ...["/usr/bin/setpriv", "--no-new-privs", "/bin/sh", "-c", '"$@"; exit $?', "sh"],
  ],
];

async function probe(log: Pick<Log, "line">): Promise<string[] | undefined> {
  for (const [command = "", ...args] of PROCESSES_ONLY) {
    const trial = existsSync(command) && promisify(execFile)(command, [...args, "/bin/true"], { env: {}, cwd: "/" });
    if (trial && (await trial.catch(() => false))) return [command, ...args];
  }
  log.line("This runner allows no process namespace, so an agent with a shell could read the action's keys.");
  return undefined;
}

let prefix: Promise<string[] | undefined> | undefined;

export async function canConfine(log: Pick<Log, "line">): Promise<boolean> {
  if (current) return true;
  prefix ??= probe(log);
  return (await prefix) !== undefined;
}

/** How the run that has just ended was confined. Undefined if it ended before anything could start. */
export async function accountOfConfinement(given: { asked: boolean; secrets: Secrets }): Promise<Confined | undefined> {
  if (!given.asked) return prefix && Confined.parse({ level: (await prefix) ? "processes" : "none" });
  const account = current?.account();
  // People are shown these names, and code that holds a set-up secret can put it in one.
  const shown = (hosts: string[]) => hosts.filter((host) => !given.secrets.foundInAnyCase(host));
  return account && { ...account, reached: shown(account.reached), blocked: shown(account.blocked) };
}

/**
 * Rewrites a command to run in the job's confinement. Without one, it can still neither see nor signal the action's
 * process, and gains nothing from sudo. Whatever the command leaves running ends with it.
 */
export async function confine<T extends Launch>(launch: T, log: Pick<Log, "line">): Promise<T> {
  if (current) return { ...launch, ...(await current.wrap(launch)) };
  prefix ??= probe(log);
  const [command, ...args] = [...((await prefix) ?? []), launch.command, ...launch.args];
  return { ...launch, command, args };
}
