import { PROVIDER_KEYS, type Provider } from "../../action/protocol/providers.ts";
import type { Config } from "../config/schema.ts";
import { code } from "../text/inert.ts";
import { availableAgents, cast, missingKey } from "./casting.ts";
import { stagesOf } from "./stages.ts";

/**
 * Why the pipeline could not reach its end with these agents, found before any of them is paid.
 * With `providers` undefined, only what the config alone shows.
 */
export function castingProblem(config: Config, providers: Provider[] | undefined): string | undefined {
  const stages = stagesOf(config);
  const keyProblem = providers && missingKeys(config, providers);
  return keyProblem ?? stages.map(({ step, options }) => step.problem?.({ config, options, providers })).find(Boolean);
}

function missingKeys(config: Config, providers: Provider[]): string | undefined {
  if (availableAgents(config, providers).length === 0) {
    const { anthropic, openai, google } = PROVIDER_KEYS;
    return `No model key was found. Set ${anthropic}, ${openai} or ${google}: two of them, for an independent review.`;
  }
  for (const seat of stagesOf(config).flatMap(({ step }) => step.seats?.(config) ?? [])) {
    const agent = cast(config, providers, seat);
    const key = agent && missingKey(agent, providers);
    if (agent && key) return `The ${seat.role}'s agent ${code(agent.name)} needs the key ${key}, which is not set.`;
  }
  return undefined;
}
