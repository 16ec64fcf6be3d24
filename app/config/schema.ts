import { z } from "zod";
import { STEPS } from "../pipeline/steps/index.ts";
import { AGENT_KEYS, checkAgentNames } from "./keys/agents.ts";
import { CHECK_KEYS } from "./keys/checks.ts";
import { CODEBASE_KEYS } from "./keys/codebase.ts";
import { E2E_KEYS } from "./keys/e2e.ts";
import { LIMIT_KEYS } from "./keys/limits.ts";
import { LINEAR_KEYS } from "./keys/linear.ts";
import { PROOF_KEYS } from "./keys/proof.ts";
import { Pipeline, ROUTING_KEYS } from "./keys/routing.ts";
import { WORKER_KEYS } from "./keys/workers.ts";
import { checkPipeline } from "./pipeline.ts";

const Keys = z.strictObject({
  ...AGENT_KEYS,
  pipeline: Pipeline.default((): string[] => STEPS.map((step) => step.name)),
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
