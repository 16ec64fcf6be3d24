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
 * is asked, once every step whose handoff it waits for has answered; `ahead` names those that were.
 */
export function walk(task: TaskContext): { counted: StepContext["passed"]; open: OpenStep[]; ahead: string[] } {
  const handoffs: Record<string, Handoff> = {};
  const passed: StepContext["passed"] = [];
  const open: OpenStep[] = [];
  const ahead: string[] = [];
  const mayStartEarly = (stage: Stage) => {
    // A run that names no revisions is known again only by every handoff that it had.
    const hasOldRun = task.runs.some(({ step, request }) => step === stage.name && !request.revisions);
    const awaited = [stage.step.needs ?? [], stage.step.uses ?? [], (hasOldRun && stage.step.consults) || []].flat();
    const isInTheWay = (other: Stage) => awaited.includes(other.step.provides ?? "") || holdsBackOthers(other, task);
    const pending = task.stages
      .slice(0, task.stages.indexOf(stage))
      .filter(({ name }) => !passed.some((one) => one.name === name));
    return stage.early && !pending.some(isInTheWay) && !open.some(isAboutToWrite);
  };

  for (const stage of task.stages) {
    const { name, step } = stage;
    const early = open.length > 0;
    if (early && !mayStartEarly(stage)) continue;
    if (early) ahead.push(name);
    const asked = answerOf(task, { stage, early, passed, handoffs });
    const { verdict } = asked;
    if (verdict.kind !== "pass" && verdict.kind !== "skip") open.push(beforeThePull(task, asked, handoffs) ?? asked);
    else {
      passed.push({ name, verdict });
      if (step.provides && verdict.handoff) handoffs[step.provides] = verdict.handoff;
    }
  }
  return { counted: passed.filter(({ name }) => !ahead.includes(name)), open, ahead };
}

/** The author's own account is not handed on: reviewers judge the change, not the reasoning. */
export const CHANGE: Handoff = { revision: "open", value: undefined };

type Handoffs = Record<string, Handoff>;

function answerOf(
  task: TaskContext,
  {
    stage,
    early,
    passed,
    handoffs,
  }: { stage: Stage; early: boolean; passed: StepContext["passed"]; handoffs: Handoffs },
): OpenStep {
  const { name, step, options, skills } = stage;
  const taken = [step.needs ?? [], step.uses ?? [], step.consults ?? []].flat();
  const context: StepContext = {
    ...task,
    ...{ name, step, options, skills, early, passed: [...passed] },
    requirements: handoffs.requirements,
    handoffs: Object.fromEntries(Object.entries(handoffs).filter(([handoff]) => taken.includes(handoff))),
    sameHeads: sameHeads(task, step.reads),
  };
  return { stage, context, verdict: orWait(() => ask(stage, context, handoffs)) };
}

/**
 * The pull request starts CI, so a step that adds to the branch may ask to come before it is opened.
 * One that meets trouble does not keep the change from people: it has its turn again in its own place.
 */
function beforeThePull(
  task: TaskContext,
  { stage, context, verdict }: OpenStep,
  given: Handoffs,
): OpenStep | undefined {
  if (!verdict.effects?.some(({ kind }) => kind === "openPull")) return undefined;
  const handoffs = { ...given, change: CHANGE };
  const later = task.stages.slice(task.stages.indexOf(stage) + 1);
  for (const [place, other] of later.entries()) {
    if (!other.early || !other.step.beforePull?.(context)) continue;
    if (later.slice(0, place).some((between) => holdsBackOthers(between, task))) break;
    const asked = answerOf(task, { stage: other, early: false, passed: context.passed, handoffs });
    const { kind, awaits, effects } = asked.verdict;
    if (kind === "run" || (kind === "wait" && (awaits || effects))) return asked;
  }
  return undefined;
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

/** Only a gate is overtaken: a person may yet say no, and any other step may change the work. */
function holdsBackOthers({ step, early }: Stage, { config }: TaskContext): boolean {
  return Boolean(step.approval || (!step.returns && !early) || step.comesFirst?.(config));
}

/** Judging a change that is being rewritten would be for nothing. */
function isAboutToWrite({ verdict, context }: OpenStep): boolean {
  const awaited = context.runs.flatMap(({ id, request }) => (verdict.awaits?.includes(id) ? request : []));
  return [...awaited, ...(verdict.kind === "run" ? verdict.runs : [])].some(({ writes }) => writes === "anywhere");
}
