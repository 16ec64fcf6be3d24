import { once } from "./collections.ts";
import { linked } from "./link.ts";
import type { CodebaseIndex } from "./model.ts";
import { byText } from "./paths.ts";

/** A sweep, such as a reformatting, says nothing about which files belong together. */
const LARGEST_RELATED_COMMIT = 30;
const LOCK_FILE = /(?:\.lock|-lock\.(?:json|yaml)|(?:^|\/)go\.sum)$/;

export interface Hotspot {
  path: string;
  commits: number;
}

export interface Companion extends Hotspot {
  /** The given file that it changes with. */
  with: string;
  /** The share of that file's commits that changed this one too. */
  share: number;
}

const commitsOf = once((index: CodebaseIndex) => {
  const { paths, commits } = index.history;
  const present = paths.map((path) => (linked(index).paths.has(path) && !LOCK_FILE.test(path) ? path : ""));
  return commits.map((commit) => ({
    isSweep: commit.length > LARGEST_RELATED_COMMIT,
    paths: commit.map((position) => present[position] ?? "").filter(Boolean),
  }));
});

function tally(commits: { paths: string[] }[]): Hotspot[] {
  const counts = new Map<string, number>();
  for (const { paths } of commits) for (const path of paths) counts.set(path, (counts.get(path) ?? 0) + 1);
  const all = Array.from(counts, ([path, commits]) => ({ path, commits }));
  return all.sort((a, b) => b.commits - a.commits || byText(a.path, b.path));
}

/** The files that recent commits changed, the most often changed first. */
export const hotspotsOf = once((index: CodebaseIndex) => tally(commitsOf(index)));

/** The files that changed with one of these at least twice, the most faithful first. */
export function companionsOf(index: CodebaseIndex, files: string[]): Companion[] {
  const best = new Map<string, Companion>();
  const given = new Set(files);
  for (const file of given) {
    const own = commitsOf(index).filter(({ isSweep, paths }) => !isSweep && paths.includes(file));
    for (const { path, commits } of tally(own)) {
      const share = commits / own.length;
      if (commits < 2 || given.has(path) || share <= (best.get(path)?.share ?? 0)) continue;
      best.set(path, { path, commits, with: file, share });
    }
  }
  return [...best.values()].sort((a, b) => b.share * b.commits - a.share * a.commits || byText(a.path, b.path));
}
