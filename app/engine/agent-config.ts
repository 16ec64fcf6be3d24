import { z } from "zod";
import { ACCOUNTS, type Accounts } from "../../action/protocol/accounts.ts";
import { Agent } from "../../action/protocol/assignment.ts";
import { Host, providerOf, VENDORS } from "../../action/protocol/providers.ts";
import { listed } from "../text/words.ts";

const Text = z.string().trim().min(1);

/** The CLIs that speak an API of each host's. */
const CLIS: Record<Host, Agent["cli"][]> = {
  openrouter: ["claude", "codex", "opencode"],
  bedrock: ["claude", "codex", "opencode"],
  vertex: ["claude", "gemini"],
  foundry: ["claude", "codex", "opencode"],
  azure: ["codex", "opencode"],
};

const MODEL_EXAMPLES: Record<Host, string> = {
  openrouter: "anthropic/claude-sonnet-4.5",
  bedrock: "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
  vertex: "claude-sonnet-4-5@20250929",
  foundry: "the name of your deployment",
  azure: "the name of your deployment",
};

export const AgentConfig = z
  .strictObject({
    cli: Agent.shape.cli,
    model: Text.optional(),
    run: Text.optional(),
    family: Text.optional(),
    provider: Host.optional(),
    base_url: z.url({ protocol: /^https?$/ }).optional(),
    keyless: z.boolean().optional(),
    effort: Agent.shape.effort,
  })
  .superRefine((agent, context) => {
    const { cli, model, provider, base_url } = agent;
    const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    if (cli === "command") {
      if (!agent.run) problem("cli", "A `command` agent needs `run`, the command to start.");
      for (const key of ["provider", "keyless", "effort"] as const) {
        if (agent[key]) problem(key, `\`${key}\` is not for \`cli: command\`, which Legion gives no model.`);
      }
      return;
    }
    if (agent.run) problem("run", "`run` is only for `cli: command`.");
    if (agent.keyless && !base_url) problem("keyless", "`keyless` needs `base_url`, the address of the server.");
    if (agent.effort && cli === "gemini" && !model) problem("effort", "With `cli: gemini`, `effort` needs `model`.");
    if (!providerOf(agent)) {
      problem("model", `Write \`model\` as provider/name, with one of ${VENDORS.join(", ")}; or give a \`base_url\`.`);
    }
    if (!provider) return;
    if (base_url) problem("base_url", "`base_url` is for a gateway. Give either it or `provider`.");
    if (!CLIS[provider].includes(cli)) {
      problem("cli", `Only ${listed(CLIS[provider].map((name) => `\`${name}\``))} can use \`provider: ${provider}\`.`);
    }
    if (!model || /^(sonnet|opus|haiku)$/.test(model)) {
      problem("provider", `Give \`model\` as ${provider} knows it, such as ${MODEL_EXAMPLES[provider]}.`);
    }
  });
export type AgentConfig = z.infer<typeof AgentConfig>;

const Microsoft = z
  .strictObject(ACCOUNTS.azure.shape)
  .refine(
    ({ tenant_id, client_id }) => !tenant_id === !client_id,
    "Give both `tenant_id` and `client_id`, or neither.",
  );

export const ProvidersConfig = z
  .strictObject({
    anthropic: z.strictObject(ACCOUNTS.anthropic.shape),
    openai: z.strictObject(ACCOUNTS.openai.shape),
    bedrock: z.strictObject(ACCOUNTS.bedrock.shape),
    vertex: z
      .strictObject(ACCOUNTS.vertex.shape)
      .refine(
        (account) => !account.service_account || account.workload_identity_provider,
        "`service_account` needs `workload_identity_provider`.",
      ),
    foundry: Microsoft,
    azure: Microsoft,
  })
  .partial();

const ACCOUNT_EXAMPLES = {
  bedrock: "region: us-east-1",
  vertex: "project: acme-prod",
  foundry: "resource: acme-ai",
  azure: "resource: acme-ai",
};

/** A cloud has no address until the config says where the account is. */
export function checkAccounts(
  { agents, providers }: { agents: Record<string, AgentConfig>; providers: Accounts },
  context: z.RefinementCtx,
): void {
  for (const [name, { provider }] of Object.entries(agents)) {
    if (!provider || provider === "openrouter" || providers[provider]) continue;
    const message = `Say where that account is, as in \`providers: { ${provider}: { ${ACCOUNT_EXAMPLES[provider]} } }\`.`;
    context.addIssue({ code: "custom", path: ["agents", name, "provider"], message });
  }
}
