import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Repository } from "./checkout.ts";
import { fields, statOf, writeTree } from "./git.ts";
import { readSubmodules, type Submodule, stageTracked } from "./submodules.ts";

/** Files are stamped by a coarser clock than `Date.now()`. */
const CLOCK_TICK_MS = 15;
/** Where set-up has built or installed, a later build or install adds files that are no more the agent's than those. */
const OUTPUT_FOLDER = /(?:^|\/)(?:build|dist|out|target|vendor|\.?v?env)\/$/;

/** The workspace as set-up left it. */
export interface Baseline {
  /** The tracked files, which set-up may have edited: a tree or a commit. */
  tree: string;
  /** Untracked files, and wholly untracked folders with a final slash. */
  leftovers: string[];
  /** The untracked files that no rule ignores, one by one. */
  made?: Set<string>;
  submodules?: Submodule[];
  at?: number;
}

const untrackedFiles = async ({ inWorkspace }: Repository): Promise<string[]> =>
  fields(await inWorkspace(["ls-files", "-z", "--others", "--exclude-standard"]));

export async function takeBaseline(repository: Repository): Promise<Baseline> {
  const at = Date.now();
  const [listing, made, submodules] = await Promise.all([
    repository.inWorkspace(["ls-files", "-z", "--others", "--directory", "--no-empty-directory"]),
    untrackedFiles(repository),
    readSubmodules(repository),
    sleep(CLOCK_TICK_MS),
  ]);
  await stageTracked(repository, submodules);
  return { tree: await writeTree(repository), leftovers: fields(listing), made: new Set(made), submodules, at };
}

/**
 * Tells the agent's untracked files from set-up's. A new file in a folder that set-up made is the agent's. One that
 * set-up made and that has changed since, such as a lock file that the project does not keep, is only if it is staged.
 */
export async function sortUntracked(
  repository: Repository,
  { leftovers, made, submodules = [], at = Infinity }: Baseline,
  staged?: Set<string>,
): Promise<{ added: string[]; leftOut: string[] }> {
  const [added, leftOut]: [string[], string[]] = [[], []];
  for (const path of await untrackedFiles(repository)) {
    // A merge that removes a submodule leaves its folder behind.
    if (submodules.some((submodule) => path === `${submodule.path}/`)) continue;
    const leftover = leftovers.find((left) => (left.endsWith("/") ? path.startsWith(left) : path === left));
    if (!leftover) added.push(path);
    else if (Math.floor((await statOf(join(repository.workspace, path)))?.ctimeMs ?? 0) > at) {
      const isOwn = !OUTPUT_FOLDER.test(leftover) && (!made?.has(path) || staged?.has(path));
      (isOwn ? added : leftOut).push(path);
    }
  }
  return { added, leftOut };
}
