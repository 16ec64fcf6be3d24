import type { Review } from "../../../action/protocol/review.ts";
import { digest } from "../../digest.ts";
import { cast, independentOf } from "../casting.ts";
import { authorFamilies, commands } from "../ledger.ts";
import type { Run } from "../run.ts";
import type { StepContext } from "../step.ts";
import type { Verdict } from "../verdict.ts";
import { type Wanted, work, workAll } from "../work.ts";
import { reviewerSeats } from "./seats.ts";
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
    const wanted = { ...seat, ...given.briefing, variant, judgesHead: true, readOnly: true };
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
