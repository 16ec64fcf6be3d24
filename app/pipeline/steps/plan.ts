import { planComment } from "../../reports/handoffs.ts";
import { count } from "../../text/words.ts";
import { stepOptions } from "../options.ts";
import { defineStep, untilDone } from "../step.ts";
import { pass } from "../verdict.ts";
import { work } from "../work.ts";

export const plan = defineStep({
  name: "plan",
  options: stepOptions({}),
  uses: ["requirements"],
  provides: "plan",
  seats: () => [{ role: "planner" }],

  decide(context) {
    const progress = work(context, { role: "planner" });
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
