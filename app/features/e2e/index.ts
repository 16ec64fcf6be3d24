import { RESULT_SCHEMAS, Requirements, type ResultOf } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import { entries, epochOf, pullAccess } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import { defineStep, gateOptions, type StepContext, untilDone } from "../../engine/step.ts";
import { MAX_DETAILS } from "../../engine/telling.ts";
import { pass, RETRY, type Verdict } from "../../engine/verdict.ts";
import { work } from "../../engine/work.ts";
import type { Feature } from "../../runtime/feature.ts";
import { fenced } from "../../text/inert.ts";
import { clip, shorten } from "../../text/shorten.ts";
import { count, paragraphs } from "../../text/words.ts";
import { type Judged, judgeEvidence, type Standing } from "./judge.ts";
import {
  evidenceComment,
  evidenceInBrief,
  failureFeedback,
  gapFeedback,
  screenshotsOf,
  type TestReport,
} from "./wording.ts";

/** How many times the tester is asked for evidence that it left out, the first included. */
const ASKS = 3;
const MOST_SCREENSHOTS = 20;

interface Tested {
  run: Run<ResultOf<"tester">>;
  judged: Judged[];
}

const those = (judged: Judged[], standing: Standing) => judged.filter((one) => one.standing === standing);
const criteriaIn = (judged: Judged[]) => count(judged.length, "criterion", "criteria");

const testStep = defineStep({
  name: "test",
  reads: ["requirements", "change"],
  options: gateOptions({}),
  // A parent task has no change of its own. Its goal is tested on the default branch.
  uses: ["requirements", "change"],
  provides: "evidence",
  optional: true,
  early: true,
  returns: { to: "change", rounds: 3 },
  seats: () => [{ role: "tester" }],

  decide(context) {
    const tested = untilConclusive(context);
    if ("verdict" in tested) return tested.verdict;

    const { run, judged } = tested;
    const report = { appUrl: context.appUrl, run, summary: run.result.summary, judged };
    const key = `evidence:${run.id}`;
    const thread = context.pull ? "pull" : "issue";
    const failed = those(judged, "failed");
    // What passed is told in the description of Legion's own pull request.
    const isNews = failed.length > 0 || !context.pull || pullAccess(context.ledger) !== "own";
    const posting =
      isNews &&
      untilDone(context, "Posting the evidence.", [
        { kind: "comment", key, thread, body: evidenceComment(report), whole: run.url },
      ]);
    if (posting) return posting;

    if (failed.length === 0)
      return passed(report, entries(context.ledger, "posted").find((one) => one.key === key)?.url ?? context.pull?.url);
    const exhibits = failed.flatMap((one) => one.exhibits).filter(({ standing }) => standing === "failed");
    return {
      kind: "redo",
      cause: run.id,
      reason: `The end-to-end test failed for ${criteriaIn(failed)}.`,
      feedback: failureFeedback(report),
      // Where the tester itself saw no fault, the fault may be in its command.
      mayAnswer: exhibits.every((exhibit) => exhibit.passed),
    };
  },
});

/** The first run that shows a failure or covers every criterion, or the verdict that gets one. */
function untilConclusive(context: StepContext): Tested | { verdict: Verdict } {
  const { ledger, head, name, issue, config, repo } = context;
  const written = Requirements.safeParse(context.handoffs.requirements?.value).data?.criteria;
  const criteria = written?.length ? written : [issue.title];
  const returns = entries(ledger, "return").filter(({ from }) => !head || from === name);
  const earlier = returns.findLast(({ from }) => from === name)?.feedback;
  let feedback: string[] = [];
  for (let attempt = 0, asked = 0; ; attempt++) {
    const progress = work(context, {
      role: "tester",
      skills: ["testing-e2e"],

      variant: digest(returns.length, config.e2e, attempt),
      handoffs: { criteria, earlier_failures: earlier },
      feedback,
    });
    if ("verdict" in progress) return progress;

    const { run } = progress;
    const judged = judgeEvidence(criteria, run.result.evidence);
    const retried = run.epoch < epochOf(ledger);
    const unproven = those(judged, "unproven");
    if (those(judged, "failed").length > 0) {
      // A person may have mended the default branch before saying to try again.
      if (!head && retried && run.sha !== repo.sha) continue;
      return { run, judged };
    }
    if (unproven.length === 0) return { run, judged };
    feedback = gapFeedback(judged);
    if (!retried && ++asked === ASKS) return { verdict: withoutEvidence(run.id, unproven, feedback) };
  }
}

function withoutEvidence(cause: string, unproven: Judged[], feedback: string[]): Verdict {
  return {
    kind: "escalate",
    cause,
    reason: paragraphs(
      `Asked ${ASKS} times, the tester gave no usable evidence for ${criteriaIn(unproven)}.`,
      fenced(clip(feedback.slice(0, -1).join("\n\n"), 3000)),
    ),
    remedy: `Reply with how to test it, or say ${RETRY}. Unless the step is required, \`/legion skip test <why>\` goes on without it.`,
    takesAnswer: true,
  };
}

function passed(report: TestReport, url: string | undefined): Verdict {
  const { run, judged } = report;
  const proofs = judged.map(({ criterion, exhibits }) => ({
    criterion,
    commands: exhibits.filter(({ standing }) => standing === "met").map(({ command }) => clip(command, 1000)),
  }));
  const screenshots = screenshotsOf(
    report,
    judged.flatMap(({ exhibits }) => exhibits),
  );
  const reason = `Tried ${criteriaIn(judged)} end to end.`;
  const evidence = [
    { label: `Commands and output for ${criteriaIn(judged)}`, url },
    ...screenshots.slice(0, MOST_SCREENSHOTS),
  ];
  const details = { title: "Commands and their output", text: shorten(evidenceComment(report), MAX_DETAILS, run.url) };
  const record = { sha: run.sha, evidence, details, criteria: evidenceInBrief(report) };
  return pass(reason, { revision: run.id, value: proofs }, record);
}

export const e2e: Feature = {
  name: "e2e",
  steps: [testStep],
  exhibits: ({ result }) =>
    (RESULT_SCHEMAS.tester.safeParse(result).data?.evidence ?? []).flatMap(
      (one) => judgeEvidence([one.criterion], [one])[0]?.exhibits ?? [],
    ),
};
