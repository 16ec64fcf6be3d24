import { planComment } from "../../reports/handoffs.ts";
import { count } from "../../text/words.ts";
import { CritiqueRounds, criticSeats, critiqued } from "../critique.ts";
import { stepOptions } from "../options.ts";
import { defineStep, untilDone } from "../step.ts";
import { pass } from "../verdict.ts";

export const plan = defineStep({
  name: "plan",
  options: stepOptions({ rounds: CritiqueRounds }),
  uses: ["requirements"],
  provides: "plan",
  seats: (config) => [{ role: "planner" }, ...criticSeats(config, [])],

  decide(context) {
    const progress = critiqued(context, {
      author: { role: "planner" },
      draftName: "plan",
      rounds: context.options.rounds,
    });
    if ("verdict" in progress) return progress.verdict;

    const { id, result, url } = progress.run;
    const body = planComment(result);
    return (
      untilDone(context, "Posting the plan.", [
        { kind: "comment", key: `plan:${id}`, thread: "issue", body, whole: url },
      ]) ?? pass(`Planned ${count(result.steps.length, "step")}.`, { revision: id, value: result })
    );
  },
});
