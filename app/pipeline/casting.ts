import type { Agent } from "../../action/protocol/assignment.ts";
import { PROVIDER_KEYS, type Provider, providerOf } from "../../action/protocol/providers.ts";
import type { AgentConfig, Config } from "../config/schema.ts";
import type { Seat } from "./run.ts";

/** In order of preference. Each is used only where the runner has its provider's key. */
const DEFAULT_AGENTS: Record<string, AgentConfig> = {
  claude: { cli: "claude", model: "sonnet" },
  gpt: { cli: "opencode", model: "openai/gpt-5.5" },
  gemini: { cli: "opencode", model: "google/gemini-3.1-pro-preview" },
};

const FAMILIES: [family: string, pattern: RegExp][] = [
  ["deepseek", /deepseek/],
  ["anthropic", /claude|\b(sonnet|opus|haiku)\b/],
  ["openai", /\bgpt\b|codex|\bo\d\b/],
  ["google", /gemini|gemma/],
  ["meta", /llama/],
  ["mistral", /mistral|mixtral|codestral|devstral/],
  ["qwen", /qwen/],
  ["xai", /grok/],
  ["moonshot", /kimi/],
  ["zhipu", /\bglm\b/],
];

const UNKNOWN_FAMILY = "unknown";

/** A model of no known or stated family could be of any, so it is independent of none. */
export function independentOf(authors: string[], agent: Agent | undefined): boolean {
  return agent !== undefined && ![agent.family, ...authors].includes(UNKNOWN_FAMILY) && !authors.includes(agent.family);
}

function knownFamily(name: string | undefined): string | undefined {
  const model = name?.toLowerCase().split("/").at(-1) ?? "";
  return FAMILIES.find(([, pattern]) => pattern.test(model))?.[0];
}

/** A known model decides its own family. */
export function familyOf({ cli, model, family, base_url }: AgentConfig): string {
  const stated = knownFamily(family) ?? family?.toLowerCase();
  const ofProvider = base_url ? undefined : providerOf({ cli, model });
  return knownFamily(model) ?? stated ?? ofProvider ?? UNKNOWN_FAMILY;
}

/** The configured agents or, with none, the defaults that the runner has keys for. */
export function availableAgents(config: Config, providers: Provider[] | undefined): Agent[] {
  const configured = Object.entries(config.agents);
  const defaults = Object.entries(DEFAULT_AGENTS).filter(([, agent]) => providers && !missingKey(agent, providers));
  return (configured.length > 0 ? configured : defaults).map(([name, agent]) => ({
    ...agent,
    name,
    family: familyOf(agent),
  }));
}

/** Undefined when there is no agent, or the choice must wait for the runner's keys. */
export function cast(config: Config, providers: Provider[] | undefined, seat: Seat): Agent | undefined {
  const agents = availableAgents(config, providers);
  const named = (name: string | undefined) => agents.find((agent) => agent.name === name);
  const outsider = seat.avoid && agents.find((agent) => independentOf(seat.avoid ?? [], agent));
  return named(seat.agent) ?? named(config.roles[seat.role]) ?? outsider ?? named(config.roles.default) ?? agents[0];
}

/** The name of the secret that the agent needs and the runner lacks. */
export function missingKey(agent: AgentConfig, providers: Provider[]): string | undefined {
  const provider = providerOf(agent);
  return provider && !providers.includes(provider) ? PROVIDER_KEYS[provider] : undefined;
}
