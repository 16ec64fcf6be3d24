import { z } from "zod";
import { Agent } from "../../action/protocol/assignment.ts";
import { PROVIDERS, providerOf } from "../../action/protocol/providers.ts";
import { ROLES, type Role } from "../../action/protocol/results.ts";
import { STEPS } from "../pipeline/steps/index.ts";
import { CHECK_KEYS } from "./keys/checks.ts";
import { Text } from "./keys/common.ts";
import { PROOF_KEYS } from "./keys/proof.ts";
import { checkPipeline } from "./pipeline.ts";
import { nearest } from "./suggest.ts";

const VariableName = z.string().regex(/^[A-Za-z_]\w*$/, "must be letters, digits and underscores");
const Variables = z.record(VariableName, z.union([z.string(), z.number(), z.boolean()]).transform(String));

const AgentConfig = z
  .strictObject({
    cli: Agent.shape.cli,
    model: Text.optional(),
    run: Text.optional(),
    family: Text.optional(),
    base_url: z.url({ protocol: /^https?$/ }).optional(),
  })
  .superRefine((agent, context) => {
    const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    if (agent.cli === "command" && !agent.run) problem("cli", "A `command` agent needs `run`, the command to start.");
    if (agent.cli !== "command" && agent.run) problem("run", "`run` is only for `cli: command`.");
    if (agent.cli !== "command" && !providerOf(agent)) {
      const providers = PROVIDERS.filter((provider) => provider !== "gateway").join(", ");
      problem("model", `Write \`model\` as provider/name, with one of ${providers}; or give a \`base_url\`.`);
    }
  });
export type AgentConfig = z.infer<typeof AgentConfig>;

const Reviewer = z.preprocess(
  (entry) => (typeof entry === "string" ? { agent: entry } : entry),
  z.strictObject({ agent: Text.optional(), focus: Text.default("general") }),
);

const agentByRole = Object.fromEntries(ROLES.map((role) => [role, Text.optional()])) as Record<
  Role,
  z.ZodOptional<typeof Text>
>;

const PipelineEntry = z.union([Text, z.record(z.string(), z.unknown())]);
export type PipelineEntry = z.infer<typeof PipelineEntry>;

const Keys = z.strictObject({
  agents: z.record(Text, AgentConfig).default({}),
  roles: z
    .strictObject({ default: Text.optional(), ...agentByRole, reviewers: z.array(Reviewer).min(1).max(10).optional() })
    .prefault({}),
  pipeline: z
    .array(PipelineEntry)
    .min(1)
    .default((): string[] => STEPS.map((step) => step.name)),
  setup: z.array(Text).default([]),
  setup_env: Variables.default({}),
  setup_secrets: z.array(VariableName).default([]),
  env: Variables.default({}),
  runner: Text.default("ubuntu-latest"),
  branch_prefix: z
    .string()
    .regex(/^(?![/-])(?!.*\/\/)[\w/-]*$/, "must be letters, digits, dashes and slashes")
    .max(40)
    .default("legion/"),
  ...CHECK_KEYS,
  ...PROOF_KEYS,
  merge: z.strictObject({ method: z.enum(["squash", "merge", "rebase"]).optional() }).prefault({}),
  limits: z
    .strictObject({
      workers: z.int().min(1).max(500).default(10),
      run_minutes: z.number().positive().max(340).default(60),
      max_dollars_per_hour: z.number().positive().default(20),
      max_dollars_per_issue: z.number().positive().default(25),
      worker_idle_retire_seconds: z.number().min(0).default(600),
    })
    .prefault({}),
});

export type Config = z.infer<typeof Keys>;

export const Config = Keys.superRefine((config, context) => {
  checkAgentNames(config, context);
  checkPipeline(config.pipeline, context);
});

function checkAgentNames({ agents, roles }: Config, context: z.RefinementCtx): void {
  const { reviewers = [], ...single } = roles;
  const uses = [
    ...Object.entries(single).map(([role, name]) => ({ name, path: ["roles", role] })),
    ...reviewers.map(({ agent }, index) => ({ name: agent, path: ["roles", "reviewers", index] })),
  ];
  for (const { name, path } of uses) {
    if (name === undefined || Object.hasOwn(agents, name)) continue;
    const message = `There is no agent \`${name}\` under \`agents\`.${nearest(name, Object.keys(agents))}`;
    context.addIssue({ code: "custom", path, message });
  }
}
