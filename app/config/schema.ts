import { z } from "zod";
import { STEPS } from "../pipeline/steps/index.ts";
import { AGENT_KEYS, checkAgentNames } from "./keys/agents.ts";
import { CHECK_KEYS } from "./keys/checks.ts";
import { Text } from "./keys/common.ts";
import { LIMIT_KEYS } from "./keys/limits.ts";
import { PROOF_KEYS } from "./keys/proof.ts";
import { WORKER_KEYS } from "./keys/workers.ts";
import { checkPipeline } from "./pipeline.ts";

const PipelineEntry = z.union([Text, z.record(z.string(), z.unknown())]);
export type PipelineEntry = z.infer<typeof PipelineEntry>;

const Keys = z.strictObject({
  ...AGENT_KEYS,
  pipeline: z
    .array(PipelineEntry)
    .min(1)
    .default((): string[] => STEPS.map((step) => step.name)),
  ...WORKER_KEYS,
  runner: Text.default("ubuntu-latest"),
  branch_prefix: z
    .string()
    .regex(/^(?![/-])(?!.*\/\/)[\w/-]*$/, "must be letters, digits, dashes and slashes")
    .max(40)
    .default("legion/"),
  ...CHECK_KEYS,
  ...PROOF_KEYS,
  ...LIMIT_KEYS,
});

export type Config = z.infer<typeof Keys>;

export const Config = Keys.superRefine((config, context) => {
  checkAgentNames(config, context);
  checkPipeline(config.pipeline, context);
});
