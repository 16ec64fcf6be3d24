import type { Run, RunRequest } from "../run.ts";
import type { StepContext } from "../step.ts";
import { holds } from "./expression.ts";
import { factsOf } from "./facts.ts";

/** The first rule that fits. Undefined stands for the default runner, to which a run that no runner took falls back. */
export function runnerFor(context: StepContext, role: string, attempts: Run[]): RunRequest["runner"] {
  if (attempts.some(({ failure }) => failure?.kind === "no-runner")) return undefined;
  const facts = factsOf(context, context.requirements, role);
  const rule = context.config.runners.find((candidate) => holds(candidate.if, facts));
  return rule && { label: rule.label, fallbackMinutes: rule.fallback ? rule.wait_minutes : undefined };
}
