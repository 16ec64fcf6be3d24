import { digest } from "../digest.ts";
import type { Found, Weakening } from "./types.ts";

/** An id ignores line numbers, so that an acceptance outlives other edits, and covers nothing but what it named. */
export function identified(found: Found[]): Weakening[] {
  const seen = new Map<string, number>();
  return found.map(({ content, ...one }) => {
    const name = digest(one.path, one.what, content);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { ...one, id: `w${digest(name, seen.get(name)).slice(0, 9)}` };
  });
}
