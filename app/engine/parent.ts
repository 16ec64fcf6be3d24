import type { GraphLimits } from "../features/graph/faults.ts";
import type { Grant } from "../features/graph/types.ts";
import { entries } from "./ledger.ts";
import type { StepContext } from "./step.ts";

/** The parent's word holds until someone edits the child's issue, or its requirements are sent back. */
export function standingGrant({ ledger }: StepContext, requirementsStep?: string): Grant | undefined {
  const [mandate] = entries(ledger, "mandate");
  const unedited = entries(ledger, "request").every(({ revision }) => revision === mandate?.revision);
  return unedited && !entries(ledger, "return").some(({ to }) => to === requirementsStep) ? mandate : undefined;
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

/** One spelling for each path, however an architect wrote it. */
export function plainPath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** Those of `files` that are neither approved, nor inside a folder that is. */
export function filesBeyond(approved: string[], files: string[]): string[] {
  const allowed = approved.map(plainPath);
  return [...new Set(files.map(plainPath))].filter(
    (file) => !allowed.some((path) => file === path || file.startsWith(`${path}/`)),
  );
}
