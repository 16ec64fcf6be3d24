import { Requirements } from "../../../action/protocol/results.ts";
import { withChecks } from "../checks/briefing.ts";
import { runWaves } from "../graph/waves.ts";
import { untilLanded } from "../landing.ts";
import { entries, errandOf, lineage } from "../ledger.ts";
import { stepOptions } from "../options.ts";
import { ifBigger, ifSimpler } from "../routes/scope-remarks.ts";
import { defineStep } from "../step.ts";
import { checkNewTitle, openPull, rewordPull, wordsForRound } from "../wording/describe.ts";
import { unansweredReturns, work } from "../work.ts";

const REQUEST_CHANGED =
  "The issue, its requirements or the plan changed after the work on this branch was done. Bring the work in line.";

export const implement = defineStep({
  name: "implement",
  options: stepOptions({}),
  uses: ["requirements", "go-ahead", "plan"],
  provides: "change",
  essential: true,
  returns: { to: "requirements", rounds: 2 },
  seats: () => [{ role: "implementer" }],

  decide(context) {
    const { pull, handoffs, runs, name } = context;
    if (pull && errandOf(context.ledger) === "review") {
      return {
        kind: "skip",
        reason: "The change is its author's own.",
        handoff: { revision: "open", value: undefined },
      };
    }
    const requirements = Requirements.safeParse(handoffs.requirements?.value).data;
    if (requirements?.tasks) return runWaves(context, { requirements, from: handoffs.requirements?.revision ?? "" });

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
    if ("verdict" in progress) return withChecks(context, progress.verdict);

    const { run } = progress;
    const criteria = requirements?.criteria ?? [];
    const pending =
      ifBigger(context, run) ??
      rewordPull(context, run, criteria) ??
      untilLanded(context, run, "work") ??
      checkNewTitle(context, run);
    if (pending) return pending;
    if (!pull) return openPull(context, criteria);
    // The author's own account is not handed on: reviewers judge the change, not the reasoning.
    const handoff = { revision: "open", value: undefined };
    // Anything pushed after the implementer's own commit is no longer what it called simple.
    const own = entries(context.ledger, "landed").find(({ key }) => key === `land:${run.id}`)?.sha;
    const hint =
      own && lineage(context.ledger, pull.head, ["base-merge", "lessons"]).includes(own)
        ? ifSimpler(run, [])
        : undefined;
    return { kind: "pass", reason: `The change is in [#${pull.number}](${pull.url}).`, handoff, hint };
  },
});
