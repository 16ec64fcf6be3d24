import { MINUTE } from "../clock.ts";
import { withAsides } from "./aside.ts";
import { boundRefusals, boundRounds, boundTime, type Timed } from "./bounds.ts";
import { budgetWarning, switchedOff, withinBudget } from "./budget.ts";
import type { Config } from "./config.ts";
import type { Effect } from "./effects.ts";
import { endingOf, holdOf, issueTooLong } from "./holds.ts";
import { noteInputs, sameHeads } from "./inputs.ts";
import { pullAccess } from "./ledger.ts";
import { isActive, type RunRequest } from "./run.ts";
import { type FacetRequest, facetKey, type Snapshot } from "./snapshot.ts";
import { castingProblem, configForTask, stagesOf } from "./stages.ts";
import { type Ending, firstOf, type Policies, type StepState, type TaskContext } from "./step.ts";
import { doing, type Verdict, waitForPerson } from "./verdict.ts";
import { type OpenStep, orWait, Unseen, walk } from "./walk.ts";

export interface Progress extends Timed {
  kind: "progress";
  /** Where the task stands; `verdict` says why. Empty for what belongs to no step. */
  step: string;
  steps: StepState[];
  /** What is to be done now, for that step and for those that have started early. */
  runs: { step: string; requests: RunRequest[] }[];
  effects: Effect[];
  /** The runs that nothing wants any more. */
  cancel: string[];
  /** What is to be done once a decision asks for nothing else. */
  atRest: Effect[];
}

export type End = { kind: "end"; steps?: StepState[]; effects: Effect[] } & Ending;

export type Decision = Progress | End | { kind: "observe"; facet: FacetRequest };

interface Rules {
  features: Policies;
  config: Config;
  /** Set when the repository's config cannot be used, and `config` holds the defaults. A task can then only end. */
  broken?: Verdict;
}

/** The only decider. `now` stands still while the App is down. */
export function decide(snapshot: Snapshot, { features, config: repoConfig, broken }: Rules, now: number): Decision {
  const config = configForTask(repoConfig, snapshot.ledger, features);
  const see = (name: FacetRequest["name"], ...args: unknown[]) => {
    const facet = { name, args } as FacetRequest;
    const observation = snapshot.facets[facetKey(facet)];
    if (observation && "value" in observation) return observation.value;
    throw new Unseen(facet, observation?.error);
  };
  const stages = stagesOf(config, features);
  const task = { ...snapshot, features, config, repoConfig, stages, now, see: see as TaskContext["see"] };
  try {
    const ending = endingOf(task);
    if (ending) return end(task, ending);
    if (broken) return holdForConfig(task, broken);
    const decision = progress(task);
    return decision.kind === "progress" ? withAsides(task, decision) : decision;
  } catch (thrown) {
    if (thrown instanceof Unseen) return { kind: "observe", facet: thrown.facet };
    throw thrown;
  }
}

function progress(task: TaskContext): Progress | End {
  const held = orWait(() => beforeTheSteps(task));
  if (held) return standAt(task, { verdict: held });

  const { counted, open, ahead } = walk(task);
  const steps = task.stages.map(({ name, required }) => {
    return { name, required, early: ahead.includes(name) || undefined, ...counted.find((one) => one.name === name) };
  });
  const [first, ...early] = open;
  const access = pullAccess(task.ledger);
  // Someone else's pull request is theirs to mend.
  if (access === "read" && first?.verdict.kind === "redo")
    return end(task, { state: "finished", reason: first.verdict.reason });
  if (first) return standAt(task, { step: first.stage.name, steps, early, verdict: withOtherFailures(first, early) });

  const passed = "Every step of the pipeline has passed.";
  if (task.pull && access === "own")
    return standAt(task, { steps, verdict: waitForPerson(passed, `Merge ${task.pull.url} when you wish.`) });
  const delivered = counted.find(({ verdict }) => "delivered" in verdict);
  const reason = (delivered ?? (access === "own" ? undefined : counted.at(-1)))?.verdict.reason ?? passed;
  return end(task, { state: delivered ? "merged" : "finished", reason }, steps);
}

function beforeTheSteps(task: TaskContext): Verdict | undefined {
  const { features, config } = task;
  const off = switchedOff(task);
  if (off) return off;
  const notes = [
    ...noteInputs(task),
    ...features.flatMap((feature) => feature.notes?.(task) ?? []),
    ...budgetWarning(task),
  ];
  if (notes.length > 0) return doing("Taking note of what changed.", notes);
  const problem = castingProblem(config, features);
  if (!problem) return firstOf(features, (feature) => feature.hold?.(task)) ?? holdOf(task) ?? issueTooLong(task.issue);
  const remedy = "Change `.github/legion.yml` on the default branch. Legion then goes on by itself.";
  return { kind: "escalate", cause: problem, reason: problem, remedy };
}

/** When one gate sends the work back, what the others have already found goes back with it, in one round. */
function withOtherFailures(first: OpenStep, early: OpenStep[]): Verdict {
  const bounded = ({ verdict, stage, context }: OpenStep) => boundRounds(verdict, stage, context);
  const verdict = bounded(first);
  if (verdict.kind !== "redo") return verdict;
  const failures = [verdict, ...early.map(bounded)].filter(({ kind }) => kind === "redo");
  return { ...verdict, effects: failures.flatMap(({ effects = [] }) => effects) };
}

function standAt(
  task: TaskContext,
  given: { verdict: Verdict; step?: string; steps?: StepState[]; early?: OpenStep[] },
): Progress {
  const { step = "", steps: asked = task.stages.map(({ name, required }): StepState => ({ name, required })) } = given;
  const timed = boundTime(withinBudget(boundRefusals(given.verdict, task), task), {
    step,
    snapshot: task,
    now: task.now,
  });
  const { verdict } = timed;
  const steps = asked.map((state) => (state.name === step ? { ...state, verdict } : state));
  const early = (verdict.kind === "redo" ? [] : (given.early ?? [])).map((one) => ({
    step: one.stage.name,
    verdict: withinBudget(one.verdict, task),
  }));
  // While a step needs a person, what has begun goes on, and nothing more begins.
  const starting = verdict.kind === "escalate" ? [] : early;
  const unseen = starting.flatMap((one) => boundRefusals(one.verdict, task).effects?.filter(mayBeEarly) ?? []);
  const wakeUps = [timed.wakeInMs, ...starting.map((one) => one.verdict.againInMs)].filter((ms) => ms !== undefined);
  return {
    kind: "progress",
    ...timed,
    ...{ step, steps, wakeInMs: wakeUps.length > 0 ? Math.min(...wakeUps) : undefined },
    runs: [{ step, verdict }, ...starting].flatMap((one) =>
      one.verdict.kind === "run" ? { step: one.step, requests: one.verdict.runs } : [],
    ),
    effects: [...(verdict.effects ?? []), ...unseen],
    cancel: unwantedRuns(task, { steps, verdict, awaited: early.flatMap((one) => one.verdict.awaits ?? []) }),
    atRest: task.features.flatMap((feature) => feature.atRest?.(task, { steps, verdict }) ?? []),
  };
}

/** Lessons land at once, since CI has to run on them, and an approval to cover them. */
function mayBeEarly(effect: Effect): boolean {
  return effect.kind === "record" || (effect.kind === "commit" && effect.made === "lessons");
}

/** A started run of a step that was not asked this time goes on, as long as its result can still be of use. */
function unwantedRuns(task: TaskContext, given: { steps: StepState[]; verdict: Verdict; awaited: string[] }): string[] {
  const { steps, verdict, awaited } = given;
  const held = task.task.switch;
  const earlierWork = verdict.kind === "run" || verdict.kind === "redo" || Boolean(verdict.awaits?.length);
  const unwanted = task.runs.filter(isActive).filter((run) => {
    if (verdict.awaits?.includes(run.id) || awaited.includes(run.id)) return false;
    if (held && (held.state === "killed" || run.status !== "running")) return true;
    const stage = task.stages.find(({ name }) => name === run.step);
    const asked = steps.some((state) => state.name === run.step && (state.verdict || state.early));
    if (!stage || asked || earlierWork || run.status === "queued") return true;
    // Until a new head has been compared with the last, there is no telling.
    const isKnown = !verdict.effects?.some(({ kind }) => kind === "noteContent");
    return run.request.judgesHead && isKnown && !sameHeads(task, stage.step.reads).includes(run.sha);
  });
  return unwanted.map((run) => run.id);
}

/** Runs that have not started were asked for under rules that no longer stand, and will be asked for again. */
function holdForConfig(task: TaskContext, verdict: Verdict): Progress {
  const killed = task.task.switch?.state === "killed";
  const unwanted = task.runs.filter((run) => run.status === "queued" || (killed && isActive(run)));
  return { ...standAt(task, { verdict, steps: [] }), cancel: unwanted.map(({ id }) => id), wakeInMs: 10 * MINUTE };
}

function end(task: TaskContext, ending: Ending, steps?: StepState[]): Progress | End {
  const more = orWait(() => task.features.flatMap((feature) => feature.atEnd?.(task, ending) ?? []));
  if (!Array.isArray(more)) return { ...standAt(task, { verdict: more }), atRest: [] };
  const effects: Effect[] = [
    ...(task.pull?.state === "open" && pullAccess(task.ledger) === "own"
      ? [{ kind: "closePull", key: "close" } as const]
      : []),
    ...more,
    ...(ending.state === "merged" && task.task.branch ? [{ kind: "deleteBranch", key: "delete-branch" } as const] : []),
  ];
  return { kind: "end", ...ending, steps, effects };
}
