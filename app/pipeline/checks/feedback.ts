import type { StepContext } from "../step.ts";
import { toldToMend } from "./base-failure.ts";
import type { Check } from "./types.ts";

// What the implementer is told of CI.

const MOST_LOGS = 5;

export function failureFeedback(context: StepContext, failed: Check[]): string[] {
  const toMend = toldToMend(context.ledger);
  return failed.map((check, index) => {
    const hasLog = check.kind === "run" && index < MOST_LOGS;
    return [
      `The check "${check.name}" ${check.conclusion === "timed_out" ? "ran past its time limit. Look for what hangs or has become slow" : "failed"}.`,
      toMend.includes(check.name) && "It fails on the base branch too, and a person asked that this change mend it.",
      ...(hasLog ? [context.see("checkFailure", check.id)] : [check.description, check.url]),
    ]
      .filter(Boolean)
      .join("\n");
  });
}
