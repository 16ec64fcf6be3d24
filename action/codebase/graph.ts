import { entry, once } from "./collections.ts";
import type { Target } from "./languages/language.ts";
import { linked, names } from "./link.ts";
import type { CodebaseIndex } from "./model.ts";

/** From a file to its neighbours, each with the names that pass between the two. */
export type Edges = Map<string, Map<string, Set<string>>>;

/** Who needs whom. A name taken through re-exports also joins its user straight to the file that defines it. */
export const graphOf = once((index: CodebaseIndex) => {
  const { originOf } = names(index);
  const dependencies: Edges = new Map();
  const dependants: Edges = new Map();
  for (const [user, { links }] of linked(index).modules) {
    const needs = new Map<string, Set<string>>();
    const join = ({ path, name }: Target) => {
      if (path === user) return;
      const used = entry(needs, path, () => new Set());
      if (name) used.add(name);
    };
    for (const { wanted, target } of links) {
      const isStar = target.name === "*";
      const origin = target.name && !isStar ? (originOf(target.path, target.name) ?? target) : { path: target.path };
      join({ path: target.path });
      join(origin);
      if (origin.name) continue;
      for (const member of wanted.members ?? []) {
        const found = originOf(origin.path, member);
        if (found) join(found);
      }
    }
    dependencies.set(user, needs);
    for (const [path, used] of needs) entry(dependants, path, () => new Map()).set(user, used);
  }
  return { dependencies, dependants };
});
