import type { SubTask } from "../../../action/protocol/results.ts";

type Node = Pick<SubTask, "id" | "depends_on">;

/** Each task after all that it depends on. Tasks in or behind a cycle are left out. */
export function inOrder<T extends Node>(tasks: T[]): T[] {
  const dependants = dependantsOf(tasks);
  const waitingFor = new Map(tasks.map((task) => [task.id, new Set(task.depends_on).size]));
  const ordered = tasks.filter((task) => task.depends_on.length === 0);
  for (const { id } of ordered) {
    for (const next of dependants.get(id) ?? []) {
      const left = (waitingFor.get(next.id) ?? 0) - 1;
      waitingFor.set(next.id, left);
      if (left === 0) ordered.push(next);
    }
  }
  return ordered;
}

function dependantsOf<T extends Node>(tasks: T[]): Map<string, T[]> {
  const dependants = new Map(tasks.map((task): [string, T[]] => [task.id, []]));
  for (const task of tasks) for (const id of new Set(task.depends_on)) dependants.get(id)?.push(task);
  return dependants;
}

/** For each task, the number of tasks on the longest chain that starts with it. */
export function remainingPaths(tasks: Node[]): Map<string, number> {
  const dependants = dependantsOf(tasks);
  const lengths = new Map<string, number>();
  for (const { id } of inOrder(tasks).reverse()) {
    lengths.set(id, 1 + Math.max(0, ...(dependants.get(id) ?? []).map((next) => lengths.get(next.id) ?? 0)));
  }
  return lengths;
}

/** For each task, everything that must come before it. */
export function ancestors(tasks: Node[]): Map<string, Set<string>> {
  const before = new Map<string, Set<string>>();
  for (const { id, depends_on } of inOrder(tasks)) {
    before.set(id, new Set(depends_on.flatMap((parent) => [parent, ...(before.get(parent) ?? [])])));
  }
  return before;
}
