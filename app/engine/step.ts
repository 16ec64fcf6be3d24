import { z } from "zod";
import type { Provider } from "../../action/protocol/providers.ts";
import type { Requirements, Role } from "../../action/protocol/results.ts";
import type { Config, PipelineEntry } from "./config.ts";
import type { Effect } from "./effects.ts";
import { Expression } from "./expression.ts";
import { type CommitKind, type Entry, recorded } from "./ledger.ts";
import type { Run, RunRequest, Seat } from "./run.ts";
import type { Facets, Pull, Snapshot } from "./snapshot.ts";
import { doing, type Handoff, type Verdict } from "./verdict.ts";

export interface TaskContext extends Snapshot {
  features: Policies;
  /** With the pipeline that this task goes through. `repoConfig` has the repository's own. */
  config: Config;
  repoConfig: Config;
  stages: Stage[];
  /** On the App's uptime clock. */
  now: number;
  see<Name extends keyof Facets>(name: Name, ...args: Parameters<Facets[Name]>): ReturnType<Facets[Name]>;
}

export interface StepContext<Options = unknown> extends TaskContext {
  /** The step's name in the pipeline. */
  name: string;
  step: Step;
  options: Options;
  /** What earlier steps provided, of the things that this one takes. */
  handoffs: Record<string, Handoff>;
  /** For the task's facts and hints. Unlike a handoff, this is not passed on. */
  requirements: Handoff | undefined;
  /** The skills that the config gives this step's workers. */
  skills: string[];
  /** The verdicts of the steps before this one that have passed or were skipped. */
  passed: { name: string; verdict: Verdict }[];
  /** A step before this one is still open, so nothing of this one is shown to people yet. */
  early?: boolean;
  /** The head, and the earlier heads that are the same in all that this step reads. */
  sameHeads: string[];
}

/**
 * What a result can rest on. `change` is what the branch does to its base, lessons aside, and `head` its very commit.
 * `setbacks` are the times that the work went back and was changed.
 */
export type Input = "requirements" | "change" | "lessons" | "head" | "conversation" | "setbacks";

export interface Step<Options = unknown> {
  name: string;
  /** The keys that its entry in `pipeline` takes. */
  options: z.ZodType<Options>;
  /** What an earlier step must provide. */
  needs?: string[];
  /** What it takes if the pipeline provides it, which must then be earlier. */
  uses?: string[];
  /** As `uses`, but it is not waited for, and a new revision does not void its result. */
  consults?: string[];
  provides?: string;
  /** Its result, a failure as much as a pass, holds while these are the same. */
  reads: Input[];
  /** Its `early`, unless the config says otherwise. */
  early?: boolean;
  /** Those that it consults, and must have seen if they come with a value. */
  judges?: string[];
  /** No later step starts early until this one has passed. */
  comesFirst?(config: Config): boolean;
  /** It adds to the branch, and so starts before the pull request is opened, and CI with it. */
  beforePull?(context: StepContext): boolean;
  /** It waits for a person's approval, so only someone who may approve can skip it, or take a route around it. */
  approval?: boolean;
  /** Nothing skips it. */
  essential?: boolean;
  /** A model may skip it, unless the config marks it `required`. */
  optional?: boolean;
  /** Its `skip_if`, unless the config gives another. */
  skipIf?: string;
  /** Nothing may follow it. */
  last?: boolean;
  /** A failure goes back to the step that provides this, so many times at most. */
  returns?: { to: string; rounds: number };
  /** For a step whose failures a person can let through by id: whether they all are, and how to do it. */
  acceptance?: { covers(ledger: Entry[], ids: string[]): boolean; remedy(ids: string[]): string | undefined };
  /** The agents that it will need. */
  seats?(config: Config): Seat[];
  /** Why it could never pass, known before any model is paid. The providers are unknown until a runner says. */
  problem?(given: { config: Config; options: Options; providers: Provider[] | undefined }): string | undefined;
  decide(context: StepContext<Options>): Verdict;
}

/** A feature's part in deciding. All of it is pure. */
export interface Policy {
  name: string;
  steps?: Step[];
  /** Its keys in `.github/legion.yml`. */
  config?: z.ZodRawShape;
  tracker?: object;
  /** The step for a name that no feature has, where the config gives it a `skill`. */
  skillStep?(name: string): Step;
  /** Other pipelines in its keys, to be checked like the main one. */
  pipelines?(config: Config): { at: string[]; pipeline: PipelineEntry[] }[];
  /** The config with another pipeline, if this task takes one. */
  configFor?(config: Config, ledger: Entry[]): Config | undefined;
  /** What must be in the ledger before any step reads it. */
  notes?(task: TaskContext): Effect[];
  /** Why no step may go on. */
  hold?(task: TaskContext): Verdict | undefined;
  /** A verdict in place of the step's own. */
  before?(context: StepContext): Verdict | undefined;
  /** More for a run that is about to start. It is no part of the run's inputs. */
  brief?(context: StepContext, role: Role): Partial<Pick<RunRequest, "brief" | "handoffs">> | undefined;
  /** Names what a run must have been told to count. It is part of the run's inputs. */
  inputs?(context: StepContext, role: Role): string | undefined;
  /** Only the feature that can carry out split requirements has this. */
  splitFaults?(context: StepContext, draft: Requirements): string[];
  commitMessage?(context: StepContext, made: CommitKind, run?: Run<{ summary: string }>): string;
  /** What should hold once the task has come to rest at this verdict. */
  atRest?(task: TaskContext, given: { steps: StepState[]; verdict: Verdict }): Effect[];
  atEnd?(task: TaskContext, ending: Ending): Effect[];
}

export type Policies = readonly Policy[];

/** The first answer, in the order of the list. */
export function firstOf<Part, Answer>(
  parts: readonly Part[],
  ask: (part: Part) => Answer | undefined,
): Answer | undefined {
  for (const part of parts) {
    const answer = ask(part);
    if (answer !== undefined) return answer;
  }
  return undefined;
}

export function defineStep<Options>(step: Step<Options>): Step<Options> {
  return step;
}

/** For a step that needs the `change`, which is provided only once its pull request is open. */
export function pullOf({ pull }: Snapshot): Pull {
  if (!pull) throw new Error("A step that needs the change was reached with no pull request.");
  return pull;
}

/** A wait for those of the effects that are not done yet, if any. What people would see is left until the step counts. */
export function untilDone({ ledger, early }: StepContext, reason: string, effects: Effect[]): Verdict | undefined {
  const pending = effects.filter(({ key, kind }) => !recorded(ledger, key) && (!early || kind === "record"));
  return pending.length > 0 ? doing(reason, pending) : undefined;
}

/** The options of any step, with those of its own. */
export function stepOptions<Shape extends z.ZodRawShape>(own: Shape) {
  return z.strictObject({
    required: z.boolean().optional(),
    skip_if: Expression.optional(),
    skills: z.array(z.string().min(1)).optional(),
    ...own,
  });
}

/** The options of a step that can send work back. */
export function gateOptions<Shape extends z.ZodRawShape>(own: Shape) {
  return stepOptions({
    rounds: z.int().min(0).max(20).optional(),
    back_to: z.string().optional(),
    early: z.boolean().optional(),
    ...own,
  });
}

/** A step with the options that the config gives it. */
export interface Stage {
  name: string;
  step: Step;
  options: unknown;
  /** How many times it may send work back. */
  rounds: number;
  /** The step it sends work back to, where the config overrules the step's own choice. */
  backTo?: string;
  required: boolean;
  /** It starts as soon as its inputs exist, although the steps before it have yet to pass. */
  early: boolean;
  skipIf?: string;
  skills: string[];
}

/** One line of the status table. A step that has not been reached has no verdict. */
export interface StepState {
  name: string;
  required?: boolean;
  verdict?: Verdict;
  /** It has started early, and has no verdict that counts yet. */
  early?: boolean;
}

export interface Ending {
  state: "merged" | "finished" | "cancelled";
  reason: string;
}

type Unkeyed<E> = E extends Effect ? Omit<E, "key"> : never;

/** Text is rendered only for an effect that is still to be done: a step is asked again on every decision. */
export function unlessDone({ ledger }: StepContext, key: string, make: () => Unkeyed<Effect> | undefined): Effect[] {
  const effect = recorded(ledger, key) ? undefined : make();
  return effect ? [{ ...effect, key }] : [];
}
