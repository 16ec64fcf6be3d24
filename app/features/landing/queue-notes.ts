import type { Effect } from "../../engine/effects.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import type { Clearance, QueueState } from "./types.ts";

export function noteQueue(change: QueueState): Effect {
  return { kind: "noteQueue", key: "note-queue", change };
}

/** Records why a head that lacks its base may merge, for the receipt. Undefined once that is done. */
export function clearToLand(
  context: StepContext,
  why: Pick<Clearance, "train" | "tree" | "past">,
): Verdict | undefined {
  const { head } = pullOf(context);
  const onto = context.repo.sha;
  const key = `cleared:${head}:${onto}:${why.train?.sha ?? "alone"}`;
  const fact = { kind: "cleared", head, onto, ...why } as const;
  return untilDone(context, "Noting what it was tested with.", [{ kind: "record", key, fact }]);
}
