import { z } from "zod";
import { Agent } from "../../../action/protocol/assignment.ts";
import { PROVIDERS, providerOf } from "../../../action/protocol/providers.ts";
import { ROLES, type Role } from "../../../action/protocol/results.ts";
import { nearest } from "../suggest.ts";
import { Text } from "./common.ts";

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

const Judge = z.preprocess(
  (entry) => (typeof entry === "string" ? { agent: entry } : entry),
  z.strictObject({ agent: Text.optional(), focus: Text.default("general") }),
);

const agentByRole = Object.fromEntries(
  ROLES.filter((role) => role !== "prover").map((role) => [role, Text.optional()]),
) as Record<Role, z.ZodOptional<typeof Text>>;

const Panel = z.array(Judge).min(1).max(10).optional();

export const AGENT_KEYS = {
  agents: z.record(Text, AgentConfig).default({}),
  roles: z.strictObject({ default: Text.optional(), ...agentByRole, reviewers: Panel, critics: Panel }).prefault({}),
  tiers: z.strictObject({ cheap: Text, standard: Text, strongest: Text }).partial().prefault({}),
};

export function checkAgentNames(config: z.infer<z.ZodObject<typeof AGENT_KEYS>>, context: z.RefinementCtx): void {
  const uses = (["roles", "tiers"] as const).flatMap((section) =>
    Object.entries(config[section]).flatMap(([key, value]) =>
      Array.isArray(value)
        ? value.map(({ agent }, index) => ({ name: agent, path: [section, key, index] }))
        : [{ name: value, path: [section, key] }],
    ),
  );
  for (const { name, path } of uses) {
    const message = unknownAgent(name, Object.keys(config.agents));
    if (message) context.addIssue({ code: "custom", path, message });
  }
}

export function unknownAgent(name: string | undefined, agents: string[]): string | undefined {
  if (name === undefined || agents.includes(name)) return undefined;
  return `There is no agent \`${name}\` under \`agents\`.${nearest(name, agents)}`;
}
