import { z } from "zod";
import { Requirements, Work } from "../../../action/protocol/results.ts";
import { untilLanded } from "../../engine/commits.ts";
import { reworks, sameHeads, unansweredReturns } from "../../engine/inputs.ts";
import { landedSha, pullAccess } from "../../engine/ledger.ts";
import { ifBigger, ifSimpler } from "../../engine/skips.ts";
import { defineStep, type Step, stepOptions } from "../../engine/step.ts";
import { pass } from "../../engine/verdict.ts";
import { CHANGE } from "../../engine/walk.ts";
import { work } from "../../engine/work.ts";
import { count } from "../../text/words.ts";
import { checkNewTitle, openPull, rewordPull, wordsForRound } from "./describe.ts";

const REQUEST_CHANGED =
  "The issue, its requirements or the plan changed after the work on this branch was done. Bring the work in line.";

export const implementStep = defineStep({
  name: "implement",
  reads: ["requirements"],
  options: stepOptions({}),
  uses: ["requirements", "go-ahead", "plan"],
  provides: "change",
  essential: true,
  returns: { to: "requirements", rounds: 2 },
  seats: () => [{ role: "implementer" }],

  decide(context) {
    const { pull, handoffs, runs, name } = context;
    if (pull && pullAccess(context.ledger) === "read") {
      return {
        kind: "skip",
        reason: "The change is its author's own.",
        handoff: CHANGE,
      };
    }
    const requirements = Requirements.safeParse(handoffs.requirements?.value).data;

    const { unanswered } = unansweredReturns(context);
    const onlyReworded =
      unanswered.length === 0 &&
      pull !== undefined &&
      runs.some((run) => run.step === name && run.status === "succeeded");
    // A reworded request may already be met, and a question may need only an answer. Otherwise no change is no success.
    const mayAnswer = unanswered.length > 0 && unanswered.every((entry) => entry.mayAnswer);
    const progress = work(context, {
      role: "implementer",
      resumes: "implementer",
      writes: "anywhere",
      mustChange: !onlyReworded && !mayAnswer,
      feedback: onlyReworded ? [REQUEST_CHANGED] : [],
      ...wordsForRound(context, unanswered),
    });
    if ("verdict" in progress) return progress.verdict;

    const { run } = progress;
    const criteria = requirements?.criteria ?? [];
    const pending =
      ifBigger(context, run) ??
      rewordPull(context, run, criteria) ??
      untilLanded(context, run, "work") ??
      checkNewTitle(context, run);
    if (pending) return pending;
    if (!pull) return openPull(context, criteria);
    // An answer in words leaves what was said of the change as it was. A later push by anyone does not.
    const maker = runs.findLast((one) => one.step === name && landedSha(context.ledger, one));
    const said = Work.safeParse(maker?.result).data;
    const isAsMade = maker && sameHeads(context, ["change"]).includes(landedSha(context.ledger, maker) ?? "");
    const hint = isAsMade && said ? ifSimpler({ ...maker, result: said }, []) : undefined;
    return { kind: "pass", reason: `The change is in [#${pull.number}](${pull.url}).`, handoff: CHANGE, hint };
  },
});

/** A repository's own step: an agent with one of its skills goes over the change. What it edits is judged like the rest. */
export function skillStep(name: string): Step {
  return defineStep({
    name,
    options: stepOptions({ skill: z.string().min(1), agent: z.string().optional() }),
    needs: ["change"],
    uses: ["requirements", "plan"],
    reads: ["requirements"],
    optional: true,

    decide(context) {
      const { skill, agent } = context.options;
      // Once for each time that the work is handed over. Bound to the head, its own commit would start it again.
      const variant = `${skill}:${reworks(context).length}`;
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
