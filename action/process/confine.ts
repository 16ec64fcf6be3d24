import type { Confinement } from "../confinement/confinement.ts";
import type { Environment } from "../environment.ts";
import type { Log } from "../log.ts";
import { Confined } from "../protocol/confinement.ts";
import type { Secrets } from "../secrets.ts";
import { findWrapper, type Wrapper } from "./namespace.ts";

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

let chosen: Promise<Wrapper | undefined> | undefined;

export async function canConfine(log: Pick<Log, "line">): Promise<boolean> {
  if (current) return true;
  chosen ??= findWrapper(log);
  return (await chosen) !== undefined;
}

/** How the run that has just ended was confined. Undefined if it ended before anything could start. */
export async function accountOfConfinement(given: { asked: boolean; secrets: Secrets }): Promise<Confined | undefined> {
  if (!given.asked) return chosen && Confined.parse({ level: (await chosen) ? "processes" : "none" });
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
  chosen ??= findWrapper(log);
  return { ...launch, ...(await chosen)?.(launch) };
}
