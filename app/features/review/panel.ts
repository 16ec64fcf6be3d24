import type { Agent } from "../../../action/protocol/assignment.ts";
import { PROVIDERS } from "../../../action/protocol/providers.ts";
import type { Review } from "../../../action/protocol/review.ts";
import { digest } from "../../digest.ts";
import { availableAgents, cast, independentOf } from "../../engine/casting.ts";
import type { Config } from "../../engine/config.ts";
import { authorFamilies, commands } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import type { StepContext } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { type Wanted, work, workAll } from "../../engine/work.ts";
import type { Reviewer, Round } from "./types.ts";

export interface Panel {
  answers: { by: Reviewer; run: Run<Review> }[];
  absent: Round["absent"];
}

/**
 * Has every reviewer heard, or given up on. One that is slow is waited for even when enough others have answered:
 * it may hold the critical finding.
 */
export function convene(
  context: StepContext,
  given: { quorum: number | undefined; waived: boolean; briefing: Pick<Wanted<"reviewer">, "handoffs" | "brief"> },
): Panel | { verdict: Verdict } {
  const authors = authorFamilies(context.ledger);
  const places = reviewerSeats(context.config, authors).map((seat, index) => {
    const variant = digest(
      index,
      commands(context.ledger, "review").length,
      seat.focus,
      cast(context.config, undefined, seat),
    );
    const wanted = { ...seat, ...given.briefing, variant, readOnly: true };
    return { seat: `${seat.agent ?? ""}/${seat.focus}`, focus: seat.focus, wanted, progress: work(context, wanted) };
  });
  const lost = places.filter(({ progress }) => "verdict" in progress && progress.verdict.kind === "escalate");
  const others = places.filter((place) => !lost.includes(place));
  const quorum = Math.min(given.quorum ?? places.length, places.length);
  const awaited = others.length >= quorum ? others : places;
  const all = workAll(
    context,
    awaited.map(({ wanted }) => wanted),
  );
  if ("verdict" in all) return all;

  const answers = others.flatMap(({ seat, focus, progress }) => {
    if ("verdict" in progress) return [];
    const { run } = progress;
    const { name: agent = "", family = "" } = run.agent ?? {};
    return [{ run, by: { seat, focus, agent, family, independent: independentOf(authors, run.agent) } }];
  });
  const failure = lost[0]?.progress;
  if (failure && "verdict" in failure && !given.waived && !answers.some(({ by }) => by.independent)) return failure;
  return { answers, absent: lost.map(({ seat, focus }) => ({ seat, focus })) };
}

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
