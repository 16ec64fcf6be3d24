import picomatch from "picomatch";
import type { Config } from "../../engine/config.ts";
import type { BranchRules } from "../../engine/snapshot.ts";
import { code } from "../../text/inert.ts";
import { listedUpTo } from "../../text/words.ts";
import type { Check } from "./types.ts";

/** A check that must pass, and whose word counts for it. With no producer named, anyone's does. */
export interface Requirement {
  name: string;
  /** A branch rule names one check in full. */
  exact?: boolean;
  /** The config does not name it. */
  branchAlone?: boolean;
  app?: string;
  appId?: number;
  user?: string;
  paths?: string[];
}

export function isLegionCheck(name: string): boolean {
  return name.startsWith("legion/");
}

/** Actions names a check `caller job / called job (matrix values)`. */
export function countsAs(required: string, checkName: string): boolean {
  const starts = [0, ...Array.from(checkName.matchAll(/ \/ /g), (match) => match.index + 3)];
  return starts.some((start) => {
    const rest = checkName.slice(start);
    return rest === required || rest.startsWith(`${required} (`);
  });
}

/** Legion's own checks come after this gate, so it cannot wait for them. */
export function configuredChecks({ checks }: Config): Requirement[] {
  return checks.required
    .map((entry): Requirement => (typeof entry === "string" ? { name: entry } : entry))
    .map((entry) => (entry.user ? entry : { ...entry, app: entry.app ?? checks.app }))
    .filter(({ name }) => !isLegionCheck(name));
}

/** `touched` is asked only if a check is scoped. Where the list is cut short, every check applies. */
export function requirementsOf(given: {
  config: Config;
  ofBranch: BranchRules["checks"];
  touched: () => { paths: string[]; complete: boolean };
}): { required: Requirement[]; notApplicable: Requirement[] } {
  const configured = configuredChecks(given.config);
  const applicable = configured.filter(({ paths }) => {
    const touched = paths && given.touched();
    return !paths || !touched?.complete || touched.paths.some(inScope(paths));
  });
  const among = (entries: Requirement[], name: string) => entries.some((entry) => countsAs(entry.name, name));
  const ofBranch = given.ofBranch.flatMap(({ name, appId }): Requirement[] => {
    if (isLegionCheck(name)) return [];
    if (!among(configured, name)) return [{ name, appId, exact: true, branchAlone: true }];
    // The config's entry gives the scope, and the producer where the rule names none.
    const entry = applicable.find((one) => countsAs(one.name, name));
    return entry ? [{ ...(appId ? { appId, paths: entry.paths } : entry), name, exact: true }] : [];
  });
  return {
    required: [...applicable, ...ofBranch],
    notApplicable: configured.filter((entry) => !applicable.some(({ name }) => name === entry.name)),
  };
}

/**
 * A folder stands for all that is in it, and a pattern that starts with `!` takes paths out. As in Actions, a later
 * pattern can put them back, except those that were taken out before any was let in.
 */
export function inScope(patterns: string[]): (path: string) => boolean {
  const first = patterns.findIndex((pattern) => !pattern.startsWith("!"));
  const ordered = first < 0 ? ["**", ...patterns] : [...patterns.slice(first), ...patterns.slice(0, first)];
  const rules = ordered.flatMap((pattern) => {
    const glob = pattern.replace(/^!/, "");
    return glob
      ? { takes: glob === pattern, fits: picomatch([glob, `${glob.replace(/\/$/, "")}/**`], { dot: true }) }
      : [];
  });
  return (path) => rules.findLast(({ fits }) => fits(path))?.takes ?? false;
}

export function isNamedFor({ name, exact }: Requirement, check: Check): boolean {
  return exact ? check.name === name : countsAs(name, check.name);
}

function isProducedFor({ app, appId, user }: Requirement, { by, kind }: Check): boolean {
  if (user) return by.user?.toLowerCase() === user.toLowerCase();
  if (app) return by.app === app.toLowerCase();
  // Only a branch rule binds by id, and GitHub itself holds a status to that.
  return !appId || by.appId === appId || (kind === "status" && by.app !== undefined);
}

export function newestAttempts(checks: Check[]): Check[] {
  const oldestFirst = checks.toSorted((one, other) => one.id - other.id);
  return [...new Map(oldestFirst.map((check) => [`${check.source}\n${check.name}`, check])).values()];
}

const FAILURES = ["failure", "timed_out"];

export function isFailure({ conclusion = "" }: Check): boolean {
  return FAILURES.includes(conclusion);
}

export function meets(one: Requirement, check: Check): boolean {
  return isNamedFor(one, check) && isProducedFor(one, check);
}

/** Sorts out what keeps the required checks from having passed. Only `success` is a pass. */
export function judgeChecks(required: Requirement[], attempts: Check[]) {
  const all = newestAttempts(attempts);
  const counted = all.filter((check) => required.some((one) => meets(one, check)));
  const ended = (conclusions: (string | undefined)[]) => (check: Check) => conclusions.includes(check.conclusion);
  const absent = required.filter((one) => !counted.some((check) => meets(one, check)));
  return {
    all,
    passed: counted.filter(ended(["success"])),
    running: counted.filter(ended([undefined])),
    failed: counted.filter(isFailure),
    cancelled: counted.filter(ended(["cancelled"])),
    inconclusive: counted.filter((check) => !ended([undefined, "success", "cancelled", ...FAILURES])(check)),
    absent,
    /** Under the name of an absent one, from another producer. */
    foreign: all.filter((check) => absent.some((one) => isNamedFor(one, check))),
  };
}

export type Judged = ReturnType<typeof judgeChecks>;

/** GitHub creates no check for a job until the jobs that it `needs` have ended, however long they take. */
export function mayYetAppear({ absent, all }: Judged): boolean {
  const ofOpenWorkflows = all.filter(({ workflow }) => workflow && !workflow.over);
  return absent.length > 0 && absent.every((one) => ofOpenWorkflows.some((check) => isProducedFor(one, check)));
}

export const MOST_NAMES = 20;

export function namesOf(checks: { name: string }[]): string[] {
  return [...new Set(checks.map(({ name }) => name))];
}

export function named(checks: { name: string }[]): string {
  return listedUpTo(MOST_NAMES, namesOf(checks).map(code));
}
