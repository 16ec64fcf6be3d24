import { z } from "zod";

/** The model providers that Legion knows, and the repository secret that holds each one's key. */
export const PROVIDER_KEYS = {
  anthropic: "ANTHROPIC_API_KEY",
  openai: "OPENAI_API_KEY",
  google: "GEMINI_API_KEY",
  gateway: "GATEWAY_API_KEY",
  openrouter: "OPENROUTER_API_KEY",
  bedrock: "BEDROCK_API_KEY",
  vertex: "VERTEX_ACCESS_TOKEN",
  foundry: "FOUNDRY_API_KEY",
  azure: "AZURE_OPENAI_API_KEY",
} as const;

export type Provider = keyof typeof PROVIDER_KEYS;

export const PROVIDERS = Object.keys(PROVIDER_KEYS) as Provider[];

/** They make their own models, so an agent's CLI or its model's prefix implies them. */
export const VENDORS = ["anthropic", "openai", "google"] as const;

/** They serve others' models, so an agent names one as its `provider`. */
export const Host = z.enum(["openrouter", "bedrock", "vertex", "foundry", "azure"]);
export type Host = z.infer<typeof Host>;

export function providersWithKeys(env: Record<string, string | undefined>): Provider[] {
  return PROVIDERS.filter((provider) => env[PROVIDER_KEYS[provider]]?.trim());
}

/** Who serves an agent's model. A `command` agent has none, and any agent with its own `base_url` has a gateway. */
export function providerOf(agent: {
  cli: string;
  model?: string;
  base_url?: string;
  provider?: Host;
}): Provider | undefined {
  if (agent.cli === "command") return undefined;
  if (agent.provider) return agent.provider;
  if (agent.base_url) return "gateway";
  if (agent.cli === "claude") return "anthropic";
  if (agent.cli === "codex") return "openai";
  if (agent.cli === "gemini") return "google";
  return VENDORS.find((vendor) => agent.model?.startsWith(`${vendor}/`));
}
