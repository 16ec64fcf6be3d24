import { entries } from "../ledger.ts";
import type { StepContext } from "../step.ts";
import type { GraphLimits } from "./faults.ts";
import type { Mandate } from "./types.ts";

/** The parent's word holds until someone edits the child's issue, or its requirements are sent back. */
export function standingMandate({ ledger }: StepContext, requirementsStep?: string): Mandate | undefined {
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
