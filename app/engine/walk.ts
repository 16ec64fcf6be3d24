import { SECOND } from "../clock.ts";
import { inertLine } from "../text/inert.ts";
import { blockedBy } from "./holds.ts";
import { sameHeads } from "./inputs.ts";
import { entries } from "./ledger.ts";
import { skipOf } from "./skips.ts";
import type { FacetRequest } from "./snapshot.ts";
import { firstOf, type Stage, type StepContext, type TaskContext } from "./step.ts";
import type { Handoff, Verdict } from "./verdict.ts";

/** Thrown by `see` to stop whatever lacks a facet. It never leaves `decide`. */
export class Unseen {
  readonly facet: FacetRequest;
  readonly error: string | undefined;

  constructor(facet: FacetRequest, error?: string) {
    this.facet = facet;
    this.error = error;
  }
}

/** What could not be read makes for a wait. What has not been read yet is thrown on. */
export function orWait<Answer>(question: () => Answer): Answer | Verdict {
  try {
    return question();
  } catch (thrown) {
    if (!(thrown instanceof Unseen) || thrown.error === undefined) throw thrown;
    const remedy = "Check the App's permissions and GitHub's status. Legion keeps trying.";
    return {
      kind: "wait",
      reason: `Waiting, as Legion could not read what it needs (${thrown.facet.name}): ${inertLine(thrown.error)}`,
      deadline: { key: `unreadable:${thrown.facet.name}`, minutes: 30, remedy, pollMs: SECOND },
    };
  }
}

/** A step that has been asked, and has not passed. */
export interface OpenStep {
  stage: Stage;
  context: StepContext;
  verdict: Verdict;
}

/**
 * Asks each step in turn. `counted` are those before the first open one. Past that, only a step that may start early
 * is asked, once every step whose handoff it takes has answered; `ahead` names those that were.
 */
export function walk(task: TaskContext): { counted: StepContext["passed"]; open: OpenStep[]; ahead: string[] } {
  const handoffs: Record<string, Handoff> = {};
  const passed: StepContext["passed"] = [];
  const open: OpenStep[] = [];
  const ahead: string[] = [];
  const hasAnswered = (handoff: string) =>
    task.stages.every(({ name, step }) => step.provides !== handoff || passed.some((one) => one.name === name));

  for (const stage of task.stages) {
    const { name, step, options, skills } = stage;
    const taken = [step.needs ?? [], step.uses ?? [], step.consults ?? []].flat();
    const early = open.length > 0;
    if (early && !(stage.early && taken.every(hasAnswered) && !open.some(isAboutToWrite))) continue;
    if (early) ahead.push(name);
    const context: StepContext = {
      ...task,
      ...{ name, step, options, skills, early, passed: [...passed] },
      requirements: handoffs.requirements,
      handoffs: Object.fromEntries(Object.entries(handoffs).filter(([handoff]) => taken.includes(handoff))),
      sameHeads: sameHeads(task, step.reads),
    };
    const verdict = orWait(() => ask(stage, context, handoffs));
    if (verdict.kind !== "pass" && verdict.kind !== "skip") open.push({ stage, context, verdict });
    else {
      passed.push({ name, verdict });
      if (step.provides && verdict.handoff) handoffs[step.provides] = verdict.handoff;
    }
  }
  return { counted: passed.filter(({ name }) => !ahead.includes(name)), open, ahead };
}

function ask(stage: Stage, context: StepContext, handoffs: Record<string, Handoff>): Verdict {
  const { stages, head, ledger, passed, features } = context;
  const begun = head !== undefined || entries(ledger, "scope").length > 0;
  if (stage.step.needs?.includes("change") && passed.some(({ verdict }) => "delivered" in verdict)) {
    return { kind: "skip", reason: "This task has no change of its own. Its tasks each went through their own gates." };
  }
  return (
    (stage === stages[0] && !begun ? blockedBy(context) : undefined) ??
    skipOf(stage, context, handoffs) ??
    firstOf(features, (feature) => feature.before?.(context)) ??
    stage.step.decide(context)
  );
}

/** Judging a change that is being rewritten would be for nothing. */
function isAboutToWrite({ verdict, context }: OpenStep): boolean {
  const awaited = context.runs.flatMap(({ id, request }) => (verdict.awaits?.includes(id) ? request : []));
  return [...awaited, ...(verdict.kind === "run" ? verdict.runs : [])].some(({ writes }) => writes === "anywhere");
}
