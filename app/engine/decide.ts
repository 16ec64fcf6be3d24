import { SECOND } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import { digest } from "../digest.ts";
import { awaitRouteApprover, configForTask } from "../features/routes/index.ts";
import { inertLine } from "../text/inert.ts";
import { boundRefusals, boundRounds, boundTime, type Timed } from "./bounds.ts";
import { budgetWarning, switchedOff, withinBudget } from "./budget.ts";
import { blockedBy, bookkeeping, type Ending, endingOf, holdOf, issueTooLong } from "./holds.ts";
import { entries, errandOf, lineage } from "./ledger.ts";
import { isActive } from "./run.ts";
import { skipOf } from "./skips.ts";
import { type FacetRequest, facetKey, type Snapshot } from "./snapshot.ts";
import { castingProblem, type Stage, stagesOf } from "./stages.ts";
import type { StepContext } from "./step.ts";
import { doing, type Handoff, type Verdict, waitForPerson } from "./verdict.ts";

/** One line of the status table. A step that has not been reached has no verdict. */
export interface StepState {
  name: string;
  required?: boolean;
  verdict?: Verdict;
}

export interface Progress extends Timed {
  kind: "progress";
  /** Where the task stands; `verdict` says why. Empty for what belongs to no step. */
  step: string;
  steps: StepState[];
  /** The runs that nothing wants any more. */
  cancel: string[];
}

export type Decision =
  Progress | ({ kind: "end"; steps?: StepState[] } & Ending) | { kind: "observe"; facet: FacetRequest };

/** Thrown by `see` to stop a step that lacks a facet. `decide` catches it, so it never leaves this file. */
class Unseen {
  readonly facet: FacetRequest;
  readonly error: string | undefined;

  constructor(facet: FacetRequest, error?: string) {
    this.facet = facet;
    this.error = error;
  }
}

/** Walks the pipeline to the first step that has not passed. `now` stands still while the App is down. */
export function decide(snapshot: Snapshot, rules: Config, now: number): Decision {
  const ending = endingOf(snapshot);
  if (ending) return { kind: "end", ...ending };

  const errand = errandOf(snapshot.ledger);
  const config = configForTask(rules, snapshot.ledger);
  const stages = stagesOf(config);
  const steps: StepState[] = stages.map(({ name, required }) => ({ name, required }));
  const stop = (step: string, unbounded: Verdict): Progress => {
    const timed = boundTime(withinBudget(boundRefusals(unbounded, snapshot), snapshot), { step, snapshot, now });
    const states = steps.map((state) => (state.name === step ? { ...state, verdict: timed.verdict } : state));
    const cancel = unwantedRuns({ snapshot, stages, states, verdict: timed.verdict });
    return { kind: "progress", step, steps: states, cancel, ...timed };
  };

  const before = beforeTheSteps(snapshot, config);
  if (before) return stop("", before);

  const handoffs: Record<string, Handoff> = {};
  const begun = snapshot.head !== undefined || entries(snapshot.ledger, "scope").length > 0;
  const passed: StepContext["passed"] = [];
  for (const [index, stage] of stages.entries()) {
    const context = contextFor(stage, { snapshot, config, handoffs, passed, now });
    const answer = ask(
      () =>
        (index === 0 && !errand ? awaitRouteApprover(context, rules) : undefined) ??
        (index === 0 && !begun ? blockedBy(context) : undefined) ??
        skipOf(stage, context, handoffs) ??
        stage.step.decide(context),
    );
    if (answer instanceof Unseen) return { kind: "observe", facet: answer.facet };
    // Someone else's pull request is theirs to mend.
    if (errand === "review" && answer.kind === "redo") return { kind: "end", state: "finished", reason: answer.reason };
    if (answer.kind !== "pass" && answer.kind !== "skip") {
      return stop(stage.name, boundRounds(answer, { stage, stages, snapshot }));
    }
    steps[index] = passed[index] = { ...steps[index], name: stage.name, verdict: answer };
    if (stage.step.provides && answer.handoff) handoffs[stage.step.provides] = answer.handoff;
  }
  if (!snapshot.pull || errand) {
    const delivered = passed.find(({ verdict }) => "delivered" in verdict)?.verdict;
    const reason = (errand ? passed.at(-1)?.verdict : delivered)?.reason ?? "Every step of the pipeline has passed.";
    return { kind: "end", state: delivered ? "merged" : "finished", reason, steps };
  }
  return stop("", waitForPerson("Every step of the pipeline has passed.", `Merge ${snapshot.pull.url} when you wish.`));
}

function beforeTheSteps(snapshot: Snapshot, config: Config): Verdict | undefined {
  const off = switchedOff(snapshot);
  if (off) return off;
  const effects = [...bookkeeping(snapshot, stagesOf(config)), ...budgetWarning(snapshot)];
  if (effects.length > 0) return doing("Taking note of what changed.", effects);
  const problem = castingProblem(config, undefined);
  if (!problem) return holdOf(snapshot, config) ?? issueTooLong(snapshot.issue);
  const remedy = "Change `.github/legion.yml` on the default branch. Legion then goes on by itself.";
  return { kind: "escalate", cause: problem, reason: problem, remedy };
}

function ask(question: () => Verdict): Verdict | Unseen {
  try {
    return question();
  } catch (thrown) {
    if (!(thrown instanceof Unseen)) throw thrown;
    if (thrown.error === undefined) return thrown;
    const remedy = "Check the App's permissions and GitHub's status. Legion keeps trying.";
    return {
      kind: "wait",
      reason: `Waiting, as Legion could not read what it needs (${thrown.facet.name}): ${inertLine(thrown.error)}`,
      deadline: { key: `unreadable:${thrown.facet.name}`, minutes: 30, remedy, pollMs: SECOND },
    };
  }
}

function contextFor(
  { name, step, options, skills }: Stage,
  {
    snapshot,
    config,
    handoffs,
    passed,
    now,
  }: { snapshot: Snapshot } & Pick<StepContext, "config" | "handoffs" | "passed" | "now">,
): StepContext {
  const taken = [...(step.needs ?? []), ...(step.uses ?? [])];
  const see = (name: FacetRequest["name"], ...args: unknown[]) => {
    const facet = { name, args } as FacetRequest;
    const observation = snapshot.facets[facetKey(facet)];
    if (observation && "value" in observation) return observation.value;
    throw new Unseen(facet, observation?.error);
  };
  return {
    ...snapshot,
    // Text that is edited and then put back is new again: the branch may hold work done for the text in between.
    issue: { ...snapshot.issue, revision: digest(snapshot.issue.revision, entries(snapshot.ledger, "request").length) },
    name,
    config,
    options,
    passed,
    now,
    skills,
    requirements: handoffs.requirements,
    handoffs: Object.fromEntries(Object.entries(handoffs).filter(([handoff]) => taken.includes(handoff))),
    lineage: lineage(snapshot.ledger, snapshot.head, step.survives ?? []),
    see: see as StepContext["see"],
  };
}

/** A started run of a step that was not reached this time goes on, as long as its result can still be of use. */
function unwantedRuns(given: { snapshot: Snapshot; stages: Stage[]; states: StepState[]; verdict: Verdict }): string[] {
  const { snapshot, stages, states, verdict } = given;
  const earlierWork = verdict.kind === "run" || verdict.kind === "redo" || Boolean(verdict.awaits?.length);
  const unwanted = snapshot.runs.filter(isActive).filter((run) => {
    if (verdict.awaits?.includes(run.id)) return false;
    if (snapshot.task.switch && (snapshot.task.switch.state === "killed" || run.status !== "running")) return true;
    const stage = stages.find(({ name }) => name === run.step);
    const reached = states.some((state) => state.name === run.step && state.verdict);
    if (!stage || reached || earlierWork || run.status === "queued") return true;
    return (
      run.request.judgesHead && !lineage(snapshot.ledger, snapshot.head, stage.step.survives ?? []).includes(run.sha)
    );
  });
  return unwanted.map((run) => run.id);
}
