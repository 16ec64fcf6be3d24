import type { Check } from "./checks/types.ts";

/** Actions names a check `caller job / called job (matrix values)`. */
export function countsAs(required: string, checkName: string): boolean {
  const starts = [0, ...Array.from(checkName.matchAll(/ \/ /g), (match) => match.index + 3)];
  return starts.some((start) => {
    const rest = checkName.slice(start);
    return rest === required || rest.startsWith(`${required} (`);
  });
}

export function newestAttempts(checks: Check[]): Check[] {
  const oldestFirst = checks.toSorted((one, other) => one.id - other.id);
  return [...new Map(oldestFirst.map((check) => [`${check.source}\n${check.name}`, check])).values()];
}

const FAILURES = ["failure", "timed_out"];

/** Sorts out what keeps the required checks from having passed. Only `success` is a pass. */
export function judgeChecks(required: string[], checks: Check[]) {
  const unpassed = checks.filter(
    (check) => check.conclusion !== "success" && required.some((name) => countsAs(name, check.name)),
  );
  const ended = (conclusions: (string | undefined)[]) => (check: Check) => conclusions.includes(check.conclusion);
  return {
    running: unpassed.filter(ended([undefined])),
    failed: unpassed.filter(ended(FAILURES)),
    cancelled: unpassed.filter(ended(["cancelled"])),
    inconclusive: unpassed.filter((check) => !ended([undefined, "cancelled", ...FAILURES])(check)),
    absent: required.filter((name) => !checks.some((check) => countsAs(name, check.name))),
  };
}
