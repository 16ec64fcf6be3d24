import type { SubTask } from "../../../action/protocol/results.ts";
import { plainPath } from "../../engine/parent.ts";
import { ancestors, inOrder } from "./shape.ts";

const SPEC_CHARACTERS = 20_000;
const TITLE_CHARACTERS = 200;

export interface GraphLimits {
  tasks: number;
  filesPerTask: number;
  /** Whether a task may have its own architect. */
  deeper: boolean;
}

/** What is wrong with a graph, in words for its architect. `merged` tasks can no longer collide with anything. */
export function graphFaults(tasks: SubTask[], limits: GraphLimits, merged: string[] = []): string[] {
  if (tasks.length === 0)
    return ["The graph is empty. List at least one task, or leave `tasks` out for a single change."];
  if (tasks.length > limits.tasks) {
    return [
      `The graph has too many tasks: ${tasks.length}, and the limit is ${limits.tasks}. Make fewer, larger ones.`,
    ];
  }
  const ids = tasks.map((task) => task.id);
  const naming = tasks.flatMap((task, index) => [
    ...(ids.indexOf(task.id) < index ? [`The id "${task.id}" is used twice.`] : []),
    ...task.depends_on.filter((id) => !ids.includes(id)).map((id) => `"${task.id}" depends on the unknown id "${id}".`),
  ]);
  const sizes = tasks.flatMap((task) => sizeFault(task, limits) ?? []);
  if (naming.length > 0) return [...naming, ...sizes];
  const ordered = inOrder(tasks);
  const stuck = tasks.filter((task) => !ordered.includes(task)).map((task) => `"${task.id}"`);
  if (stuck.length > 0) return [`There is a dependency cycle, which holds up ${stuck.join(", ")}.`, ...sizes];
  return [...sizes, ...collisions(tasks, merged)];
}

function sizeFault({ id, title, spec, files, large }: SubTask, limits: GraphLimits): string | undefined {
  if (!title.trim() || !spec.trim()) return `"${id}" is empty: it needs a title and a spec.`;
  if (title.length > TITLE_CHARACTERS || spec.length > SPEC_CHARACTERS) {
    return `"${id}" is oversized: a title takes ${TITLE_CHARACTERS} characters and a spec ${SPEC_CHARACTERS}.`;
  }
  if (large && !limits.deeper) return `"${id}" is marked \`large\`, but it cannot be split further. Split it here.`;
  if (large || files.length <= limits.filesPerTask) return undefined;
  const remedy = limits.deeper ? "Split it, or mark it `large` to give it its own architect." : "Split it.";
  return `"${id}" is oversized: ${files.length} files, and the limit is ${limits.filesPerTask}. ${remedy}`;
}

function collisions(tasks: SubTask[], merged: string[]): string[] {
  const before = ancestors(tasks);
  const owners = new Map<string, string[]>();
  const faults: string[] = [];
  for (const { id, files } of tasks.filter((task) => !merged.includes(task.id))) {
    for (const file of new Set(files.map(plainPath))) {
      const earlier = owners.get(file) ?? [];
      const rival = earlier.find((other) => !before.get(id)?.has(other) && !before.get(other)?.has(id));
      if (rival) faults.push(`"${rival}" and "${id}" would change ${file} in parallel. Make one depend on the other.`);
      owners.set(file, [...earlier, id]);
    }
  }
  return faults;
}
