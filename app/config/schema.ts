import { z } from "zod";
import {
  AGENT_KEYS,
  CODEBASE_KEYS,
  checkAgentNames,
  E2E_KEYS,
  LIMIT_KEYS,
  Pipeline,
  ROUTING_KEYS,
  WORKER_KEYS,
} from "../engine/config.ts";
import { CHECK_KEYS } from "../features/checks/types.ts";
import { PROOF_KEYS } from "../features/proof/types.ts";
import { allSteps } from "../pipeline/steps/index.ts";
import { LINEAR_KEYS } from "../trackers/linear/settings.ts";
import { checkPipeline } from "./pipeline.ts";
import { readYaml } from "./read-yaml.ts";

const Keys = z.strictObject({
  ...AGENT_KEYS,
  pipeline: Pipeline.default((): string[] => allSteps().map((step) => step.name)),
  ...ROUTING_KEYS,
  ...WORKER_KEYS,
  branch_prefix: z
    .string()
    .regex(/^(?![/-])(?!.*\/\/)[\w/-]*$/, "must be letters, digits, dashes and slashes")
    .max(40)
    .default("legion/"),
  /** `true` stands for the App itself. */
  sign_off: z
    .union([
      z.boolean(),
      z.string().regex(/^[^<>\n]{1,200} <[^\s<>@]{1,200}@[^\s<>@]{1,200}>$/, "must be true, or read Name <address>"),
    ])
    .default(false),
  ...CHECK_KEYS,
  ...PROOF_KEYS,
  ...E2E_KEYS,
  ...CODEBASE_KEYS,
  ...LIMIT_KEYS,
  ...LINEAR_KEYS,
});

export type Config = z.infer<typeof Keys>;

export const Config = Keys.superRefine((config, context) => {
  checkAgentNames(config, context);
  const agents = Object.keys(config.agents);
  checkPipeline(config.pipeline, { at: ["pipeline"], agents }, context);
  for (const [name, route] of Object.entries(config.routes)) {
    checkPipeline(route, { at: ["routes", name], agents }, context);
  }
  if (config.routes.default) {
    const message = "The route `default` is `pipeline` itself. Put these steps there, or give the route another name.";
    context.addIssue({ code: "custom", path: ["routes", "default"], message });
  }
});

export const CONFIG_PATHS = [".github/legion.yml", ".github/legion.yaml"];

export type ParsedConfig = { ok: true; config: Config } | { ok: false; errors: { line: number; message: string }[] };

export function parseConfig(text: string): ParsedConfig {
  const read = readYaml(text, Config);
  return read.ok ? { ok: true, config: read.value } : read;
}
