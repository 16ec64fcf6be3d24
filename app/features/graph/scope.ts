import type { Requirements, SubTask } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import { filesBeyond } from "../../engine/parent.ts";
import type { StepContext } from "../../engine/step.ts";
import { oneLine } from "../../text/characters.ts";
import type { GraphLimits } from "./faults.ts";
import type { Child, Dropped } from "./types.ts";

export interface Graph {
  tasks: SubTask[];
  dropped: Dropped[];
}

/** The graph as it stands, with all that it has taken into account. */
export function scopeOf(ledger: Entry[]): Entry<"scope"> | undefined {
  const scope = entries(ledger, "scope").at(-1);
  const latest = ledger.findLast(({ kind }) => kind === "scope" || kind === "stock");
  if (!scope || latest?.kind !== "stock") return scope;
  return { ...scope, closed: latest.closed, returns: latest.returns, epoch: latest.epoch };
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
  const all = [...known, ...added];
  const tasks = all
    .filter(({ id }) => !gone.has(id))
    .map((task) => ({ ...task, depends_on: prerequisitesOf(task, { all, gone }) }));
  return { tasks, dropped };
}

/** What depended on a dropped task still comes after whatever that one depended on. */
function prerequisitesOf(task: SubTask, { all, gone }: { all: SubTask[]; gone: Set<string> }): string[] {
  const found = new Set(task.depends_on);
  for (const id of found) {
    if (gone.has(id))
      for (const inherited of all.find((other) => other.id === id)?.depends_on ?? []) found.add(inherited);
  }
  return [...found].filter((id) => !gone.has(id));
}

/** A dropped task's issue is closed, so a task that took its id would never run. */
export function reusedIds({ dropped }: Graph, answer: Pick<Requirements, "tasks">): string[] {
  return (answer.tasks ?? [])
    .filter(({ id }) => dropped.some((task) => task.id === id))
    .map(({ id }) => `"${id}" was closed as obsolete. Leave it out, or give the task a new id.`);
}

/**
 * What a revised graph does beyond what was approved. Code cannot tell whether other words ask for more, so any count.
 * Mending a failed test may add tasks, but no files, and so no task whose own architect would choose them.
 */
export function widenings(
  revised: Graph,
  { before, approvedFiles, corrective }: { before: Graph; approvedFiles: string[]; corrective: boolean },
): SubTask[] {
  const wordsOf = ({ title, spec, criteria = [] }: SubTask) => digest([title, spec, ...criteria].map(oneLine));
  return revised.tasks.filter((task) => {
    const earlier = before.tasks.find(({ id }) => id === task.id);
    const grows = earlier
      ? wordsOf(earlier) !== wordsOf(task) || (task.large && !earlier.large)
      : task.large || !corrective;
    return grows || filesBeyond(approvedFiles, task.files).length > 0;
  });
}

export function depthOf({ ledger }: StepContext): number {
  return entries(ledger, "mandate")[0]?.depth ?? 0;
}

export function graphLimits(context: StepContext): GraphLimits {
  const { max_tasks, max_files_per_task, max_depth } = context.config.graph;
  const allowance = entries(context.ledger, "mandate")[0]?.allowance ?? max_tasks;
  const depth = depthOf(context);
  return { tasks: depth < max_depth ? allowance : 0, filesPerTask: max_files_per_task, deeper: depth + 1 < max_depth };
}
