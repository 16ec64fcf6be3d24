/** The model providers that Legion knows, and the repository secret that holds each one's key. */
export const PROVIDER_KEYS = {
  anthropic: "ANTHROPIC_API_KEY",
  openai: "OPENAI_API_KEY",
  google: "GEMINI_API_KEY",
  gateway: "GATEWAY_API_KEY",
} as const;

export type Provider = keyof typeof PROVIDER_KEYS;

export const PROVIDERS = Object.keys(PROVIDER_KEYS) as Provider[];

export function providersWithKeys(env: Record<string, string | undefined>): Provider[] {
  return PROVIDERS.filter((provider) => env[PROVIDER_KEYS[provider]]?.trim());
}

/** Whose key an agent needs. A `command` agent needs none, and any agent with its own `base_url` needs the gateway's. */
export function providerOf(agent: { cli: string; model?: string; base_url?: string }): Provider | undefined {
  if (agent.cli === "command") return undefined;
  if (agent.base_url) return "gateway";
  if (agent.cli === "claude") return "anthropic";
  if (agent.cli === "codex") return "openai";
  if (agent.cli === "gemini") return "google";
  // A gateway has no address but `base_url`, so its key would go to a provider.
  return PROVIDERS.find((provider) => provider !== "gateway" && agent.model?.startsWith(`${provider}/`));
}
