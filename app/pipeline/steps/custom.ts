import { z } from "zod";
import { count } from "../../text/words.ts";
import { untilLanded } from "../landing.ts";
import { entries } from "../ledger.ts";
import { stepOptions } from "../options.ts";
import { defineStep, type Step } from "../step.ts";
import { pass } from "../verdict.ts";
import { work } from "../work.ts";

/** A repository's own step: an agent with one of its skills goes over the change. What it edits is judged like the rest. */
export function skillStep(name: string): Step {
  return defineStep({
    name,
    options: stepOptions({ skill: z.string().min(1), agent: z.string().optional() }),
    needs: ["change"],
    uses: ["requirements", "plan"],
    optional: true,

    decide(context) {
      const { skill, agent } = context.options;
      // Once for each time that the work is handed over. Bound to the head, its own commit would start it again.
      const variant = `${skill}:${entries(context.ledger, "return").length}`;
      const progress = work(context, { role: "implementer", agent, variant, writes: "anywhere", brief: { skill } });
      if ("verdict" in progress) return progress.verdict;
      const { changedFiles } = progress.run;
      return (
        untilLanded(context, progress.run, "work") ??
        pass(changedFiles > 0 ? `Changed ${count(changedFiles, "file")}.` : "Found nothing to change.")
      );
    },
  });
}
