import { z } from "zod";
import { CORE_KEYS, type Config, checkAgentNames, Pipeline } from "../engine/config.ts";
import { stepsOf } from "../engine/stages.ts";
import type { Policies } from "../engine/step.ts";
import { checkPipeline } from "./pipeline.ts";
import { readYaml } from "./read-yaml.ts";

export const CONFIG_PATHS = [".github/legion.yml", ".github/legion.yaml"];

/** A new step runs only where a config lists it, until it is added here for everyone. */
export const DEFAULT_PIPELINE = [
  "architect",
  "approve-requirements",
  "plan",
  "implement",
  "checks",
  "integrity",
  "tdd",
  "test",
  "review",
  "retro",
  "approve-merge",
  "merge",
];

const schemas = new WeakMap<Policies, z.ZodType<Config>>();

export function configSchema(features: Policies): z.ZodType<Config> {
  const schema = schemas.get(features) ?? buildSchema(features);
  schemas.set(features, schema);
  return schema;
}

function buildSchema(features: Policies): z.ZodType<Config> {
  const steps = DEFAULT_PIPELINE.filter((name) => stepsOf(features).some((step) => step.name === name));
  const core = { ...CORE_KEYS, pipeline: Pipeline.default(steps) };
  const keys: z.ZodType = z.strictObject(Object.assign(core, ...features.map(({ config }) => config)));
  return (keys as z.ZodType<Config>).superRefine((config, context) => {
    checkAgentNames(config, context);
    const agents = Object.keys(config.agents);
    const others = features.flatMap((feature) => feature.pipelines?.(config) ?? []);
    for (const { at, pipeline } of [{ at: ["pipeline"], pipeline: config.pipeline }, ...others]) {
      checkPipeline(pipeline, { at, agents, features }, context);
    }
  });
}

export type ParsedConfig = { ok: true; config: Config } | { ok: false; errors: { line: number; message: string }[] };

export function parseConfig(text: string, features: Policies): ParsedConfig {
  const read = readYaml(text, configSchema(features));
  return read.ok ? { ok: true, config: read.value } : read;
}
