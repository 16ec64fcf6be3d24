import { companionsOf } from "./churn.ts";
import { coverageOf, isTest } from "./coverage.ts";
import { type Edges, graphOf } from "./graph.ts";
import { linked, names } from "./link.ts";
import type { CodebaseIndex, Definition } from "./model.ts";
import { byText, tidyPath } from "./paths.ts";

export interface Reached {
  path: string;
  depth: number;
  /** The file one step nearer to the start. */
  via: string;
  /** The names that pass between the two. */
  names: string[];
}

/** The indexed files that the given paths mean, where a folder means all that it holds. */
export function filesAt(index: CodebaseIndex, given: string[]): { files: string[]; unknown: string[] } {
  const files = new Set<string>();
  const unknown: string[] = [];
  for (const path of given.map(tidyPath)) {
    const found = linked(index).paths.has(path) ? [path] : index.paths.filter((it) => it.startsWith(`${path}/`));
    if (found.length === 0) unknown.push(path);
    for (const file of found) files.add(file);
  }
  return { files: [...files], unknown };
}

export const dependantsOf = (index: CodebaseIndex, files: string[], depth = 1): Reached[] =>
  reach(index, graphOf(index).dependants, { files, depth });

export const dependenciesOf = (index: CodebaseIndex, files: string[], depth = 1): Reached[] =>
  reach(index, graphOf(index).dependencies, { files, depth });

/** Nearest first; then those that share the most names; then those that the most files depend on. */
function reach(index: CodebaseIndex, edges: Edges, options: { files: string[]; depth: number }): Reached[] {
  const weight = (path: string) => graphOf(index).dependants.get(path)?.size ?? 0;
  const seen = new Set(options.files);
  const levels: Reached[][] = [];
  let frontier = [...seen];
  for (let depth = 1; depth <= options.depth && frontier.length > 0; depth++) {
    const level = new Map<string, Reached>();
    for (const via of frontier) {
      for (const [path, used] of edges.get(via) ?? []) {
        if (seen.has(path) || used.size <= (level.get(path)?.names.length ?? -1)) continue;
        level.set(path, { path, depth, via, names: [...used].sort() });
      }
    }
    frontier = [...level.keys()];
    for (const path of frontier) seen.add(path);
    levels.push(
      [...level.values()].sort(
        (a, b) => b.names.length - a.names.length || weight(b.path) - weight(a.path) || byText(a.path, b.path),
      ),
    );
  }
  return levels.flat();
}

export interface CoveringTest {
  path: string;
  covers: string;
  /** How many imports away it is, or null if only the history links the two. */
  depth: number | null;
}

export function testsFor(index: CodebaseIndex, files: string[]): CoveringTest[] {
  const found = new Map<string, CoveringTest & { depth: number }>();
  for (const covers of files) {
    if (isTest(index, covers)) found.set(covers, { path: covers, covers, depth: 0 });
    for (const [path, depth] of coverageOf(index).get(covers) ?? []) {
      if (depth < (found.get(path)?.depth ?? Number.POSITIVE_INFINITY)) found.set(path, { path, covers, depth });
    }
  }
  const byHistory = companionsOf(index, files).filter(({ path }) => isTest(index, path) && !found.has(path));
  return [
    ...[...found.values()].sort((a, b) => a.depth - b.depth),
    ...byHistory.map((companion) => ({ path: companion.path, covers: companion.with, depth: null })),
  ];
}

export interface PublicName extends Partial<Definition> {
  name: string;
  /** Where it is defined, which for a re-export is another file. */
  path: string;
  users: number;
}

/** A file's public names, the most used first. An overloaded function appears once for each signature. */
export function apiOf(index: CodebaseIndex, file: string): PublicName[] {
  const { originOf, publicNames } = names(index);
  const api = publicNames(file).flatMap((name): PublicName[] => {
    const { path, name: original } = originOf(file, name) ?? { path: file, name };
    const users = [...(graphOf(index).dependants.get(path)?.values() ?? [])].filter(
      (used) => !original || used.has(original),
    );
    const definitions =
      linked(index)
        .modules.get(path)
        ?.facts.definitions.filter((it) => it.name === original) ?? [];
    return (definitions.length > 0 ? definitions : [{}]).map((found) => ({
      ...found,
      name,
      path,
      users: users.length,
    }));
  });
  return api.sort((a, b) => b.users - a.users);
}

export interface User {
  path: string;
  definedIn: string;
}

/** The files that take a symbol, under any alias and through any re-export. Tests come last. */
export function usersOf(index: CodebaseIndex, { symbol, file }: { symbol: string; file?: string }): User[] {
  const { dependants } = graphOf(index);
  const origins = new Map<string, { path: string; name?: string }>();
  for (const path of file ? [file] : dependants.keys()) {
    const origin = names(index).originOf(path, symbol) ?? { path, name: symbol };
    origins.set(`${origin.path}\0${origin.name}`, origin);
  }
  const users = [...origins.values()].flatMap(({ path: definedIn, name }) =>
    [...(dependants.get(definedIn) ?? [])]
      .filter(([, used]) => !name || used.has(name))
      .map(([path]) => ({ path, definedIn })),
  );
  return users.sort((a, b) => Number(isTest(index, a.path)) - Number(isTest(index, b.path)) || byText(a.path, b.path));
}
