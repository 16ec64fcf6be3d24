import { entry, once } from "./collections.ts";
import type { Target } from "./languages/language.ts";
import { linked, names } from "./link.ts";
import type { CodebaseIndex } from "./model.ts";

/** A file's neighbours, each with the names that pass between the two. */
export type Neighbours = Map<string, Set<string>>;
export type Edges = Map<string, Neighbours>;

const knownNeeds = once((_index: CodebaseIndex): Edges => new Map());

/** What a file imports. A name taken through re-exports also joins it straight to the file that defines the name. */
export function needsOf(index: CodebaseIndex, user: string): Neighbours {
  return entry(knownNeeds(index), user, () => {
    const { originOf } = names(index);
    const needs: Neighbours = new Map();
    const join = ({ path, name }: Target) => {
      if (path === user) return;
      const used = entry(needs, path, () => new Set());
      if (name) used.add(name);
    };
    for (const { wanted, target } of linked(index).modules.get(user)?.links ?? []) {
      const whole: Target = { path: target.path };
      const origin = target.name && target.name !== "*" ? (originOf(target.path, target.name) ?? target) : whole;
      join(whole);
      join(origin);
      if (origin.name) continue;
      for (const member of wanted.members ?? []) join(originOf(origin.path, member) ?? whole);
    }
    return needs;
  });
}

/** Who needs whom, in both directions. */
export const graphOf = once((index: CodebaseIndex) => {
  const dependencies: Edges = new Map();
  const dependants: Edges = new Map();
  for (const user of linked(index).modules.keys()) {
    const needs = needsOf(index, user);
    dependencies.set(user, needs);
    for (const [path, used] of needs) entry(dependants, path, () => new Map()).set(user, used);
  }
  return { dependencies, dependants };
});
