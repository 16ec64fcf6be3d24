import type { PipelineEntry } from "../config/keys/routing.ts";
import type { Config } from "../config/schema.ts";
import type { Step } from "./step.ts";
import { skillStep } from "./steps/custom.ts";
import { STEPS } from "./steps/index.ts";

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
  return STEPS.find((step) => step.name === name) ?? (ownSkill ? skillStep(name) : undefined);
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
