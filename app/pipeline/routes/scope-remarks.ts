import { inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import type { Run } from "../run.ts";
import type { StepContext } from "../step.ts";
import type { SkipHint, Verdict } from "../verdict.ts";

type Remarking = Run<{ summary: string; scope?: "bigger" | "simpler" }>;

/** "Bigger than planned" goes back to whoever wrote the requirements. With no such step, the work just goes on. */
export function ifBigger({ handoffs }: StepContext, { id, request, result }: Remarking): Verdict | undefined {
  if (result.scope !== "bigger" || !handoffs.requirements) return undefined;
  const reason = `The ${request.role} found the task bigger than planned: ${inertLine(clip(result.summary, 300))}`;
  return {
    kind: "redo",
    cause: id,
    reason,
    feedback: [`The ${request.role} found the task bigger than planned: ${result.summary}`],
  };
}

/** "Simpler than expected" skips whatever follows and is not required, while the change keeps to these files. */
export function ifSimpler({ request, result }: Remarking, within: string[]): SkipHint | undefined {
  return result.scope === "simpler"
    ? { by: request.role, why: `simpler than expected. ${result.summary}`, within }
    : undefined;
}
