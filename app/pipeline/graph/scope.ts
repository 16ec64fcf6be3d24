import type { Requirements, SubTask } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import type { Child, Dropped } from "./types.ts";

export interface Graph {
  tasks: SubTask[];
  dropped: Dropped[];
}

/** Names what a task says, so that one returned unchanged changes nothing. */
export function textOf({ title, spec, files, criteria, large }: SubTask): string {
  return digest(title, spec, files, criteria, large);
}

/**
 * The graph after an architect's answer. What has started stays as it is. A re-scope drops only what it calls obsolete;
 * new requirements (`whole`) also drop what they no longer list.
 */
export function revise(
  graph: Graph,
  { answer, started, whole }: { answer: Pick<Requirements, "tasks" | "obsolete">; started: Child[]; whole: boolean },
): Graph {
  const stateOf = (id: string) => started.find((child) => child.id === id)?.state;
  const offered = new Map((answer.tasks ?? []).map((task) => [task.id, task]));
  const unlisted = whole ? graph.tasks.filter(({ id }) => !offered.has(id)) : [];
  const obsolete = [
    ...(answer.obsolete ?? []),
    ...unlisted.map(({ id }) => ({ id, reason: "The requirements changed." })),
  ];
  const droppable = ({ id }: Dropped) =>
    graph.tasks.some((task) => task.id === id) && (stateOf(id) ?? "stopped") === "stopped";
  const dropped = [...graph.dropped, ...obsolete.filter(droppable)];
  const gone = new Set(dropped.map(({ id }) => id));
  const known = graph.tasks.map((task) => (stateOf(task.id) ? task : (offered.get(task.id) ?? task)));
  const added = (answer.tasks ?? []).filter(({ id }) => !graph.tasks.some((task) => task.id === id));
  const tasks = [...known, ...added]
    .filter(({ id }) => !gone.has(id))
    .map((task) => ({ ...task, depends_on: task.depends_on.filter((id) => !gone.has(id)) }));
  return { tasks, dropped };
}

/** What a revised graph does beyond what was approved. Mending a failed test may add tasks, but no files. */
export function widenings(
  revised: Graph,
  { before, approvedFiles, corrective }: { before: Graph; approvedFiles: string[]; corrective: boolean },
): SubTask[] {
  const approved = new Set(approvedFiles);
  return revised.tasks.filter((task) => {
    const earlier = before.tasks.find(({ id }) => id === task.id);
    const grows = earlier ? task.large && !earlier.large : !corrective;
    return grows || task.files.some((file) => !approved.has(file));
  });
}
