import { code } from "../../text/inert.ts";
import { listed } from "../../text/words.ts";

export const MOST_NAMES = 20;

export function namesOf(checks: { name: string }[]): string[] {
  return [...new Set(checks.map(({ name }) => name))];
}

export function named(checks: { name: string }[]): string {
  const names = namesOf(checks);
  const more = names.length > MOST_NAMES ? [`${names.length - MOST_NAMES} more`] : [];
  return listed([...names.slice(0, MOST_NAMES).map(code), ...more]);
}
