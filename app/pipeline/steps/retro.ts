import { clip } from "../../text/shorten.ts";
import { count } from "../../text/words.ts";
import { untilLanded } from "../landing.ts";
import { entries } from "../ledger.ts";
import { stepOptions } from "../options.ts";
import { defineStep } from "../step.ts";
import { pass } from "../verdict.ts";
import { work } from "../work.ts";

export const retro = defineStep({
  name: "retro",
  options: stepOptions({}),
  needs: ["change"],
  uses: ["requirements", "plan", "review"],
  survives: ["base-merge", "lessons"],
  seats: () => [{ role: "retro" }],

  decide(context) {
    const history = entries(context.ledger, "return").map(({ from, feedback }) => ({
      returned_by: from,
      feedback: feedback.map((text) => clip(text, 2000)),
    }));
    const progress = work(context, {
      role: "retro",
      resumes: "implementer",
      writes: "lessons",
      judgesHead: true,
      handoffs: { history },
    });
    if ("verdict" in progress) return progress.verdict;

    const { changedFiles } = progress.run;
    return (
      untilLanded(context, progress.run, "lessons") ??
      pass(changedFiles > 0 ? `Recorded ${count(changedFiles, "lesson")}.` : "Found nothing worth keeping.")
    );
  },
});
