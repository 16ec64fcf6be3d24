import type { Agent, Assignment } from "../../action/protocol/assignment.ts";
import { PROVIDER_KEYS, type Provider, providerOf } from "../../action/protocol/providers.ts";
import type { Role } from "../../action/protocol/results.ts";
import type { AgentConfig, Config } from "./config.ts";
import type { Seat } from "./run.ts";

/** In order of preference. Each is used only where the runner has its provider's key. */
const DEFAULT_AGENTS: Record<string, AgentConfig> = {
  claude: { cli: "claude", model: "sonnet" },
  gpt: { cli: "opencode", model: "openai/gpt-5.5" },
  gemini: { cli: "opencode", model: "google/gemini-3.1-pro-preview" },
  opus: { cli: "claude", model: "opus" },
  haiku: { cli: "claude", model: "haiku" },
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
  const agent = named(seat.agent) ?? named(config.roles[seat.role]) ?? outsider ?? usual;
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
  const provider = providerOf(agent);
  return provider && !providers.includes(provider) ? PROVIDER_KEYS[provider] : undefined;
}
