import { code } from "../../text/inert.ts";
import { listedUpTo } from "../../text/words.ts";

export const MOST_NAMES = 20;

export function namesOf(checks: { name: string }[]): string[] {
  return [...new Set(checks.map(({ name }) => name))];
}

export function named(checks: { name: string }[]): string {
  return listedUpTo(MOST_NAMES, namesOf(checks).map(code));
}
