import type { Objects } from "./objects.ts";

/** Past this many commits, starting git is cheaper than walking. */
const MOST_COMMITS = 2000;

/** The commit and all its ancestors. Undefined for a history that is long, shallow or packed, which git should walk. */
function ancestry(objects: Objects, head: string): Set<string> | undefined {
  const seen = new Set([head]);
  for (const sha of seen) {
    if (seen.size > MOST_COMMITS || !objects.isLoose(sha) || !objects.read(sha, "commit")) return undefined;
    for (const parent of objects.commit(sha).parents) seen.add(parent);
  }
  return seen;
}

/** The common ancestors that are not behind another. Undefined when git should be asked. */
export function mergeBases(objects: Objects, a: string, b: string): string[] | undefined {
  const [ofA, ofB] = [ancestry(objects, a), ancestry(objects, b)];
  if (!ofA || !ofB) return undefined;
  const common = [...ofA].filter((sha) => ofB.has(sha));
  const behind = new Set(common.flatMap((sha) => objects.commit(sha).parents));
  return common.filter((sha) => !behind.has(sha));
}

/** What `head` has and `base` lacks, oldest first. Undefined unless that is one line, with only one order. */
export function lineBetween(objects: Objects, base: string, head: string): string[] | undefined {
  const known = ancestry(objects, base);
  if (!known || !ancestry(objects, head)) return undefined;
  const line: string[] = [];
  for (let at = known.has(head) ? undefined : head; at; ) {
    line.unshift(at);
    const [parent, second] = objects.commit(at).parents.filter((sha) => !known.has(sha));
    if (second) return undefined;
    at = parent;
  }
  return line;
}
