import { requirementsComment } from "../../reports/handoffs.ts";
import { count } from "../../text/words.ts";
import { stepOptions } from "../options.ts";
import { defineStep, untilDone } from "../step.ts";
import { pass } from "../verdict.ts";
import { work } from "../work.ts";

export const architect = defineStep({
  name: "architect",
  options: stepOptions({}),
  provides: "requirements",
  seats: () => [{ role: "architect" }],

  decide(context) {
    const previous = context.runs.findLast((run) => run.step === context.name && run.status === "succeeded");
    const progress = work(context, {
      role: "architect",
      resumes: "architect",
      handoffs: previous && { previous_requirements: previous.result },
    });
    if ("verdict" in progress) return progress.verdict;

    const { id, result } = progress.run;
    const body = requirementsComment(result);
    return (
      untilDone(context, "Posting the requirements.", [
        { kind: "comment", key: `requirements:${id}`, thread: "issue", body },
      ]) ??
      pass(`Wrote ${count(result.criteria.length, "acceptance criterion", "acceptance criteria")}.`, {
        revision: id,
        value: result,
      })
    );
  },
});
