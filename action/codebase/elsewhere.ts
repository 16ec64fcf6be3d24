import { languageOf } from "../protocol/syntax/language.ts";
import { entry, once } from "./collections.ts";
import type { CodebaseIndex } from "./model.ts";
import { nameOf } from "./paths.ts";

export type Listed = Pick<CodebaseIndex, "paths">;

/** A script runs under another extension than its source, and often from another folder. */
const partsOf = (path: string) =>
  path
    .replace(/(?<!\.d)\.[cm]?[jt]sx?$/, ".js")
    .split("/")
    .filter((part) => part && part !== "." && part !== "..")
    .reverse();
const BUILT = /^(dist|build|lib|out)$/;

const byName = once(({ paths }: Listed) => {
  const files = new Map<string, string[]>();
  for (const path of paths.filter(languageOf)) entry(files, partsOf(nameOf(path)).join(), () => []).push(path);
  return files;
});

/**
 * The sources that a path from another machine may mean, those that share the longest ending with it first.
 * `isWhole` says that all of the repository's path is in it.
 */
export function sameFiles(index: Listed, foreign: string): { path: string; shared: number; isWhole: boolean }[] {
  const theirs = partsOf(foreign.replaceAll("\\", "/"));
  const all = (byName(index).get(theirs[0] ?? "") ?? []).map((path) => {
    const ours = partsOf(path);
    const differs = ours.findIndex(
      (part, at) => part !== theirs[at] && !(part === "src" && BUILT.test(theirs[at] ?? "")),
    );
    return { path, shared: differs === -1 ? ours.length : differs, isWhole: differs === -1 };
  });
  return all.sort((a, b) => b.shared - a.shared || Number(b.isWhole) - Number(a.isWhole));
}
