import type { z } from "zod";
import { PROVIDER_KEYS, type Provider } from "../../action/protocol/providers.ts";
import { code } from "../text/inert.ts";
import { availableAgents, cast, missingKey } from "./casting.ts";
import type { Config, PipelineEntry } from "./config.ts";
import type { Entry } from "./ledger.ts";
import { firstOf, type gateOptions, type Policies, type Stage, type Step } from "./step.ts";

const stagesByConfig = new WeakMap<Config, Stage[]>();

export function stepsOf(features: Policies): Step[] {
  return features.flatMap(({ steps = [] }) => steps);
}

export function stagesOf(config: Config, features: Policies): Stage[] {
  const stages = stagesByConfig.get(config) ?? config.pipeline.map((entry) => stageFor(entry, features));
  stagesByConfig.set(config, stages);
  return stages;
}

/** The config with the pipeline that this task goes through. */
export function configForTask(config: Config, ledger: Entry[], features: Policies): Config {
  return firstOf(features, (feature) => feature.configFor?.(config, ledger)) ?? config;
}

/** The config with these steps alone. Each keeps the repository's options. */
export function withOnlySteps(config: Config, names: string[]): Config {
  const own = (name: string) => config.pipeline.find((entry) => splitEntry(entry).name === name);
  return { ...config, pipeline: names.map((name) => own(name) ?? name) };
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
export function stepOf(entry: PipelineEntry, features: Policies): Step | undefined {
  const { name, given } = splitEntry(entry);
  const ownSkill = typeof given === "object" && given !== null && "skill" in given && /^[\w-]+$/.test(name);
  const known = stepsOf(features).find((step) => step.name === name);
  return known ?? (ownSkill ? firstOf(features, (feature) => feature.skillStep?.(name)) : undefined);
}

export function providerStage(stages: Stage[], handoff: string): Stage | undefined {
  return stages.find(({ step }) => step.provides === handoff);
}

/** The config has been checked by now, so nothing here can fail. */
function stageFor(entry: PipelineEntry, features: Policies): Stage {
  const { name, given } = splitEntry(entry);
  const step = stepOf(entry, features);
  if (!step) throw new Error(`There is no step named ${name}.`);
  const options = step.options.parse(given);
  const common = options as z.infer<ReturnType<typeof gateOptions<Record<never, never>>>>;
  return {
    name,
    step,
    options,
    rounds: common.rounds ?? step.returns?.rounds ?? 0,
    backTo: common.back_to,
    required: common.required ?? !step.optional,
    early: common.early ?? step.early ?? false,
    skipIf: common.skip_if ?? (common.required ? undefined : step.skipIf),
    skills: common.skills ?? [],
  };
}

/**
 * Why the pipeline could not reach its end with these agents, found before any of them is paid.
 * With `providers` undefined, only what the config alone shows.
 */
export function castingProblem(config: Config, features: Policies, providers?: Provider[]): string | undefined {
  const stages = stagesOf(config, features);
  const keyProblem = providers && missingKeys(config, stages, providers);
  return keyProblem ?? stages.map(({ step, options }) => step.problem?.({ config, options, providers })).find(Boolean);
}

function missingKeys(config: Config, stages: Stage[], providers: Provider[]): string | undefined {
  if (availableAgents(config, providers).length === 0) {
    const { anthropic, openai, google, openrouter } = PROVIDER_KEYS;
    return `No model key was found. Set ${anthropic}, ${openai} or ${google}: two of them, for an independent review. Or set ${openrouter} alone.`;
  }
  for (const seat of stages.flatMap(({ step }) => step.seats?.(config) ?? [])) {
    const agent = cast(config, providers, seat);
    const key = agent && missingKey(agent, providers);
    if (agent && key) return `The ${seat.role}'s agent ${code(agent.name)} needs the key ${key}, which is not set.`;
  }
  return undefined;
}
