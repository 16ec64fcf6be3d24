import { PROVIDER_KEYS, type Provider } from "../../action/protocol/providers.ts";
import type { Config } from "../config/schema.ts";
import { skillStep } from "../features/implement/step.ts";
import { allSteps } from "../pipeline/steps/index.ts";
import { code } from "../text/inert.ts";
import { availableAgents, cast, missingKey } from "./casting.ts";
import type { PipelineEntry } from "./config.ts";
import type { Step } from "./step.ts";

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
  skipIf?: string;
  skills: string[];
}

const stagesByConfig = new WeakMap<Config, Stage[]>();

export function stagesOf(config: Config): Stage[] {
  const stages = stagesByConfig.get(config) ?? config.pipeline.map(stageFor);
  stagesByConfig.set(config, stages);
  return stages;
}

/** An entry is `name`, `name: {options}` or `{step: name, ...options}`. */
export function splitEntry(entry: PipelineEntry): { name: string; given: unknown } {
  if (typeof entry === "string") return { name: entry, given: {} };
  const { step, ...rest } = entry;
  if (typeof step === "string") return { name: step, given: rest };
  const [name = "", given] = Object.entries(entry)[0] ?? [];
  return { name, given: given ?? {} };
}

/** A name that is not Legion's, with a `skill`, is a step of the repository's own. */
export function stepOf(entry: PipelineEntry): Step | undefined {
  const { name, given } = splitEntry(entry);
  const ownSkill = typeof given === "object" && given !== null && "skill" in given && /^[\w-]+$/.test(name);
  return allSteps().find((step) => step.name === name) ?? (ownSkill ? skillStep(name) : undefined);
}

export function providerStage(stages: Stage[], handoff: string): Stage | undefined {
  return stages.find(({ step }) => step.provides === handoff);
}

/** The config has been checked by now, so nothing here can fail. */
function stageFor(entry: PipelineEntry): Stage {
  const { name, given } = splitEntry(entry);
  const step = stepOf(entry);
  if (!step) throw new Error(`There is no step named ${name}.`);
  const options = step.options.parse(given);
  const common = options as {
    rounds?: number;
    back_to?: string;
    required?: boolean;
    skip_if?: string;
    skills?: string[];
  };
  return {
    name,
    step,
    options,
    rounds: common.rounds ?? step.returns?.rounds ?? 0,
    backTo: common.back_to,
    required: common.required ?? !step.optional,
    skipIf: common.skip_if ?? (common.required ? undefined : step.skipIf),
    skills: common.skills ?? [],
  };
}

/**
 * Why the pipeline could not reach its end with these agents, found before any of them is paid.
 * With `providers` undefined, only what the config alone shows.
 */
export function castingProblem(config: Config, providers: Provider[] | undefined): string | undefined {
  const stages = stagesOf(config);
  const keyProblem = providers && missingKeys(config, providers);
  return keyProblem ?? stages.map(({ step, options }) => step.problem?.({ config, options, providers })).find(Boolean);
}

function missingKeys(config: Config, providers: Provider[]): string | undefined {
  if (availableAgents(config, providers).length === 0) {
    const { anthropic, openai, google } = PROVIDER_KEYS;
    return `No model key was found. Set ${anthropic}, ${openai} or ${google}: two of them, for an independent review.`;
  }
  for (const seat of stagesOf(config).flatMap(({ step }) => step.seats?.(config) ?? [])) {
    const agent = cast(config, providers, seat);
    const key = agent && missingKey(agent, providers);
    if (agent && key) return `The ${seat.role}'s agent ${code(agent.name)} needs the key ${key}, which is not set.`;
  }
  return undefined;
}
