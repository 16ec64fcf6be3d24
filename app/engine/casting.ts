import { federated } from "../../action/protocol/accounts.ts";
import type { Agent, Assignment } from "../../action/protocol/assignment.ts";
import type { Claim } from "../../action/protocol/messages.ts";
import { PROVIDER_KEYS, PROVIDERS, type Provider, providerOf } from "../../action/protocol/providers.ts";
import type { Role } from "../../action/protocol/results.ts";
import type { AgentConfig } from "./agent-config.ts";
import type { Config } from "./config.ts";
import type { Seat } from "./run.ts";

/** In order of preference. Each is used only where the runner can reach its vendor, or else OpenRouter. */
const DEFAULT_AGENTS: Record<string, AgentConfig & { atOpenRouter?: string }> = {
  claude: { cli: "claude", model: "sonnet", atOpenRouter: "anthropic/claude-sonnet-5.5" },
  gpt: { cli: "opencode", model: "openai/gpt-5.5", atOpenRouter: "openai/gpt-5.5" },
  gemini: { cli: "opencode", model: "google/gemini-3.1-pro-preview", atOpenRouter: "google/gemini-3.1-pro-preview" },
  opus: { cli: "claude", model: "opus", atOpenRouter: "anthropic/claude-opus-5.5" },
  haiku: { cli: "claude", model: "haiku", atOpenRouter: "anthropic/claude-haiku-4.5" },
  "gpt-sol": { cli: "opencode", model: "openai/gpt-6.1-sol" },
  "gemini-flash": { cli: "opencode", model: "google/gemini-3.8-flash" },
};

type Tier = keyof Config["tiers"];

const DEFAULT_TIERS: Config["tiers"] = { cheap: "haiku", strongest: "opus" };

/** Any other role takes the standard tier. */
const TIER_OF_ROLE: Partial<Record<Role, Tier>> = {
  oracle: "cheap",
  architect: "strongest",
  reviewer: "strongest",
  critic: "strongest",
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
  ["amazon", /\bamazon\.(nova|titan)/],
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
export function familyOf({ cli, model, family, base_url, provider }: AgentConfig): string {
  const stated = knownFamily(family) ?? family?.toLowerCase();
  // A cloud serves Claude Code and Gemini CLI only their own vendors' models, whatever a deployment is called.
  if (provider && provider !== "openrouter" && cli === "claude") return "anthropic";
  if (provider === "vertex") return "google";
  const ofVendor = base_url || provider ? undefined : providerOf({ cli, model });
  return knownFamily(model) ?? stated ?? ofVendor ?? UNKNOWN_FAMILY;
}

/** The providers that a job has a key for, or an identity with. An older worker cannot use an identity. */
export function reachable(config: Config | undefined, claim: Pick<Claim, "providers" | "federates">): Provider[] {
  const ways = [...claim.providers, ...(claim.federates ? federated(config?.providers) : [])];
  return PROVIDERS.filter((provider) => ways.includes(provider));
}

function defaultAgents(providers: Provider[]): [string, AgentConfig][] {
  return Object.entries(DEFAULT_AGENTS).flatMap(([name, { atOpenRouter, ...agent }]): [string, AgentConfig][] => {
    if (!missingKey(agent, providers)) return [[name, agent]];
    const routed = atOpenRouter && providers.includes("openrouter");
    return routed ? [[name, { ...agent, provider: "openrouter", model: atOpenRouter }]] : [];
  });
}

/** The configured agents or, with none, the defaults that the runner can reach. */
export function availableAgents(config: Config, providers: Provider[] | undefined): Agent[] {
  const configured = Object.entries(config.agents);
  return (configured.length > 0 ? configured : defaultAgents(providers ?? [])).map(([name, agent]) => {
    const own = Object.entries(config.providers).filter(([provider]) => provider === providerOf(agent));
    return { ...agent, name, family: familyOf(agent), ...(own.length > 0 && { accounts: Object.fromEntries(own) }) };
  });
}

function tierAgent(config: Config, agents: Agent[], tier: Tier): Agent | undefined {
  const tiers = Object.keys(config.agents).length > 0 ? config.tiers : DEFAULT_TIERS;
  return agents.find((agent) => agent.name === tiers[tier]);
}

/** Undefined when the role involves no model, there is no agent, or the choice must wait for the runner's keys. */
export function cast(config: Config, providers: Provider[] | undefined, seat: Seat): Agent | undefined {
  if (seat.role === "prover") return undefined;
  if (seat.role === "mediator" && !config.roles.mediator) {
    // A mediator is an author, so it must not be the only family that could review the result.
    return cast(config, providers, { role: "implementer", stepUp: true });
  }
  const agents = availableAgents(config, providers);
  const named = (name: string | undefined) => agents.find((agent) => agent.name === name);
  const usual =
    tierAgent(config, agents, TIER_OF_ROLE[seat.role] ?? "standard") ??
    named(config.roles.default) ??
    tierAgent(config, agents, "standard") ??
    agents[0];
  const outsider = seat.avoid && [usual, ...agents].find((agent) => independentOf(seat.avoid ?? [], agent));
  // With one vendor's key, the default judge is at least not the model that wrote the work.
  const alone = seat.avoid?.length && Object.keys(config.agents).length === 0;
  const sibling = alone && usual === agents[0] ? agents[1] : undefined;
  const agent = named(seat.agent) ?? named(config.roles[seat.role]) ?? outsider ?? sibling ?? usual;
  return (seat.stepUp && agent && strongerThan(agent, config, providers)) || agent;
}

/** Who takes over from an agent that keeps failing. Not one whose help would leave no family to review the work. */
function strongerThan(agent: Agent, config: Config, providers: Provider[] | undefined): Agent | undefined {
  const agents = availableAgents(config, providers);
  const strongest = tierAgent(config, agents, "strongest");
  if (!strongest || strongest.name === agent.name || (providers && missingKey(strongest, providers))) return undefined;
  const seated = config.roles.reviewers?.map((seat) => seat.agent ?? config.roles.reviewer) ?? [config.roles.reviewer];
  const reviewers = agents.filter(({ name }) => seated.includes(name) || seated.includes(undefined));
  const reviewable = reviewers.some((reviewer) => independentOf([agent.family, strongest.family], reviewer));
  return strongest.family === agent.family || reviewable ? strongest : undefined;
}

/** The other agents that a run may call on inside its own job. */
export function helpersOf(agent: Agent, config: Config, providers: Provider[]): Assignment["helpers"] {
  const oracle = cast(config, providers, { role: "oracle" });
  const cheap = tierAgent(config, availableAgents(config, providers), "cheap");
  return {
    oracle: oracle && !missingKey(oracle, providers) ? oracle : agent,
    // A sub-agent runs inside its agent's CLI, and may write too, so it must add no family to the authors.
    explorer: cheap?.cli === agent.cli && cheap.family === agent.family ? cheap : undefined,
    stronger: strongerThan(agent, config, providers),
  };
}

/** The name of the secret that the agent needs and the runner lacks. */
export function missingKey(agent: AgentConfig, providers: Provider[]): string | undefined {
  const provider = agent.keyless ? undefined : providerOf(agent);
  return provider && !providers.includes(provider) ? PROVIDER_KEYS[provider] : undefined;
}
