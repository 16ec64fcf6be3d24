import type { Agent } from "../../../action/protocol/assignment.ts";
import { PROVIDERS } from "../../../action/protocol/providers.ts";
import type { Config } from "../../config/schema.ts";
import { availableAgents, cast, independentOf } from "../casting.ts";

export interface ReviewerSeat {
  role: "reviewer";
  agent: string | undefined;
  focus: string;
  avoid: string[];
}

export function reviewerSeats(config: Config, authors: string[]): ReviewerSeat[] {
  const seats = config.roles.reviewers ?? defaultPanel(config, authors);
  return seats.map(({ agent, focus }) => ({ role: "reviewer", agent, focus, avoid: authors }));
}

/** A default agent whose key the runner lacks gives its seat to another, when the run is cast. */
function defaultPanel(config: Config, authors: string[]): { agent?: string; focus: string }[] {
  const agents = availableAgents(config, PROVIDERS);
  const chosen = agents.filter(({ name }) => name === config.roles.reviewer);
  const preferred = cast(config, PROVIDERS, { role: "reviewer", avoid: authors });
  const outsiders = (preferred ? [preferred, ...agents] : agents).filter((agent) => independentOf(authors, agent));
  const onePerFamily = outsiders.filter((agent) => agent === outsiders.find(({ family }) => family === agent.family));
  const panel = chosen.length > 0 ? chosen : onePerFamily;
  return focusesFor(panel, config).map((focus, index) => ({ agent: panel[index % panel.length]?.name, focus }));
}

/** A third run is paid for only where a second independent family is sure to be there. */
function focusesFor(panel: Agent[], config: Config): string[] {
  if (panel.length > 1 && Object.keys(config.agents).length > 0) return ["general", "security", "performance"];
  return panel.some(({ cli }) => cli !== "command") ? ["general", "security and performance"] : ["general"];
}
