import { z } from "zod";
import type { Provider } from "../../action/protocol/providers.ts";
import { MINUTE } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import type { Effect } from "./effects.ts";
import { Expression } from "./expression.ts";
import { type CommitKind, recorded } from "./ledger.ts";
import type { Seat } from "./run.ts";
import type { Facets, Pull, Snapshot } from "./snapshot.ts";
import { doing, type Handoff, type Verdict } from "./verdict.ts";

export interface StepContext<Options = unknown> extends Snapshot {
  /** The step's name in the pipeline. */
  name: string;
  config: Config;
  options: Options;
  /** What earlier steps provided, of the things that this one needs or uses. */
  handoffs: Record<string, Handoff>;
  /** For the task's facts and hints. Unlike a handoff, this is not passed on, and binds no result. */
  requirements: Handoff | undefined;
  /** The skills that the config gives this step's workers. */
  skills: string[];
  /** The verdicts of the steps before this one, each a pass or a skip. */
  passed: { name: string; verdict: Verdict }[];
  /** On the App's uptime clock. */
  now: number;
  /** The head, and the earlier commits whose results still hold for this step. */
  lineage: string[];
  see<Name extends keyof Facets>(name: Name, ...args: Parameters<Facets[Name]>): ReturnType<Facets[Name]>;
}

export interface Step<Options = unknown> {
  name: string;
  /** The keys that its entry in `pipeline` takes. */
  options: z.ZodType<Options>;
  /** What an earlier step must provide. */
  needs?: string[];
  /** What it takes if the pipeline provides it, which must then be earlier. */
  uses?: string[];
  provides?: string;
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
  /** The kinds of App-made commit that its result carries over. */
  survives?: CommitKind[];
  /** The agents that it will need. */
  seats?(config: Config): Seat[];
  /** Why it could never pass, known before any model is paid. The providers are unknown until a runner says. */
  problem?(given: { config: Config; options: Options; providers: Provider[] | undefined }): string | undefined;
  decide(context: StepContext<Options>): Verdict;
}

export function defineStep<Options>(step: Step<Options>): Step<Options> {
  return step;
}

/** For a step that needs the `change`, which is provided only once its pull request is open. */
export function pullOf({ pull, name }: StepContext): Pull {
  if (!pull) throw new Error(`The step ${name} was reached with no pull request.`);
  return pull;
}

/** A wait for those of the effects that are not done yet, if any. */
export function untilDone({ ledger }: Snapshot, reason: string, effects: Effect[]): Verdict | undefined {
  const pending = effects.filter((effect) => !recorded(ledger, effect.key));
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
  return stepOptions({ rounds: z.int().min(0).max(20).optional(), back_to: z.string().optional(), ...own });
}

/** For a wait that ends in something milder than an escalation. `key` is its deadline's. */
export function hasWaited({ task, now }: StepContext, { key, minutes }: { key: string; minutes: number }): boolean {
  return task.waiting?.key.endsWith(`:${key}`) === true && now - task.waiting.since >= minutes * MINUTE;
}
