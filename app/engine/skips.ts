import { code, inertLine } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { headSeenBefore } from "./approvals.ts";
import { mayApprove } from "./approvers.ts";
import { holds } from "./expression.ts";
import { readsBranch, sameHeads } from "./inputs.ts";
import { commands, entries } from "./ledger.ts";
import type { Run } from "./run.ts";
import type { Stage, StepContext } from "./step.ts";
import { changedFiles, factsOf } from "./task-facts.ts";
import type { Handoff, SkipHint, Verdict } from "./verdict.ts";

/** Why this step is not needed, if it is not. It is asked on every walk, so a new head has each skip judged again. */
export function skipOf(stage: Stage, context: StepContext, handoffs: Record<string, Handoff>): Verdict | undefined {
  const lacking = stage.step.needs?.find((need) => !(need in handoffs));
  if (lacking) return withoutInput(stage, lacking);
  if (stage.step.essential || stage.step.last) return undefined;
  // Work that was sent back to a step that stays skipped would be lost.
  if (entries(context.ledger, "return").some(({ to }) => to === stage.name)) {
    return stage.required ? undefined : byPerson(stage, context);
  }
  // A step that comes before the change is not judged by it: its skip would flip, and have finished work done again.
  const head = "change" in handoffs ? context.head : undefined;
  // What a model has said cannot skip a required step, not even through an expression.
  const facts = factsOf({ ...context, head }, stage.required ? undefined : handoffs.requirements);
  if (stage.skipIf && holds(stage.skipIf, facts)) {
    const own = stage.skipIf === stage.step.skipIf && stage.step.skipReason;
    return { kind: "skip", reason: own ? `Skipped. ${own}` : "Skipped by a rule in this repository's config." };
  }
  return stage.required ? undefined : (byPerson(stage, context) ?? byModel(stage, { ...context, head }));
}

function withoutInput({ name, required }: Stage, lacking: string): Verdict {
  const reason = `The step ${code(name)} needs the ${lacking}, which no step has provided.`;
  if (!required) return { kind: "skip", reason };
  const remedy = `Mark the step that provides it as \`required\` in the config, or take ${code(name)} out of the pipeline.`;
  return { kind: "escalate", cause: `lacks:${lacking}`, reason, remedy };
}

function byPerson({ name, step }: Stage, context: StepContext): Verdict | undefined {
  const { ledger } = context;
  const holdsFor = sameHeads(context, ["change"]);
  const given = commands(ledger, "skip").findLast((command) => {
    const seen = command.service === "github" ? headSeenBefore(ledger, command) : command.head;
    const judgesHead = readsBranch(step) || step.needs !== undefined;
    const current = !judgesHead || seen === undefined || holdsFor.includes(seen);
    return command.argument.split(/\s/)[0] === name && current && (!step.approval || mayApprove(context, command));
  });
  if (!given) return undefined;
  const why = given.argument.slice(name.length).trim();
  const record = { overrules: [{ what: `The step ${name} was skipped`, by: given.by, why }] };
  return { kind: "skip", reason: `Skipped by ${code(given.by)}: ${inertLine(clip(why, 200))}`, record };
}

function byModel({ name }: Stage, context: StepContext): Verdict | undefined {
  // A step that has once sent the work back has shown that it is needed.
  if (entries(context.ledger, "return").some(({ from }) => from === name)) return undefined;
  const stillTrue = ({ within }: SkipHint) =>
    !within?.length || !context.head || changedFiles(context)?.every(({ path }) => within.includes(path));
  const hint = context.passed
    .flatMap(({ verdict }) => ("hint" in verdict && verdict.hint) || [])
    .find((given) => (given.steps?.includes(name) ?? true) && stillTrue(given));
  if (!hint) return undefined;
  const why = clip(hint.why ?? "no reason given", 200);
  const record = { overrules: [{ what: `The step ${name} was skipped`, by: `the ${hint.by}`, why }] };
  return { kind: "skip", reason: `Skipped by the ${hint.by}: ${inertLine(why)}`, record };
}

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
