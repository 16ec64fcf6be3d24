import { mergeRequest } from "../../reports/review-people.ts";
import { code } from "../../text/inert.ts";
import { listed, paragraphs, shortSha } from "../../text/words.ts";
import { askAnsweredBy, asks, headSeenBefore, presentAsk, sameAsk, standingApprovals } from "../approvals.ts";
import { answerUncounted, mayApprove, whoMayApprove } from "../approvers.ts";
import { budgetLine } from "../budget.ts";
import type { Ask, Entry, ThreadName } from "../ledger.ts";
import { nativeObstacles } from "../merging/branch-rules.ts";
import { stepOptions } from "../options.ts";
import { answerPeople } from "../review/people.ts";
import { unlessDone } from "../review/publish.ts";
import { defineStep, pullOf, type StepContext, untilDone } from "../step.ts";
import { pass, waitForPerson } from "../verdict.ts";

export const approveMerge = defineStep({
  name: "approve-merge",
  options: stepOptions({}),
  needs: ["change"],
  provides: "approval",
  approval: true,
  returns: { to: "change", rounds: 0 },
  survives: ["base-merge"],

  decide(context) {
    const { ledger, name, lineage } = context;
    const pull = pullOf(context);
    const answering = answerPeople(context);
    if (answering) return answering;
    const reviews = context.see("reviews");
    const objection = reviews.find((review) => review.state === "changes_requested");
    if (objection) {
      // It has been acted on. Only its author can say that it is met.
      const who = code(objection.by);
      return waitForPerson(
        `${who} asked for changes. The implementer has answered.`,
        `${who}: please review it again.`,
      );
    }

    const { ask, replaces } = presentAsk(ledger, name, lineage);
    const commands = standingApprovals(ledger).filter((command) => approves(context, { command, ask }));
    const approvals = [
      ...commands,
      ...reviews.filter((review) => review.state === "approved" && lineage.includes(review.sha)),
    ];
    const approvers = [...new Set(approvals.filter((approval) => mayApprove(context, approval)).map(({ by }) => by))];
    if (approvers.length > 0) {
      const request = asks(ledger, name).findLast((asked) => sameAsk(asked.ask, ask));
      const evidence = request ? [{ label: "The request for approval", url: request.url }] : [];
      const record = { sha: pull.head, approvedBy: approvers, evidence };
      return pass(`Approved by ${listed(approvers.map(code))}.`, { revision: pull.head, value: approvers }, record);
    }

    const native = nativeObstacles(context);
    const how = native.needsReview
      ? "Give the pull request an approving GitHub review. Legion takes that as its own approval too."
      : "Reply `/legion approve` on the pull request or give it an approving review, or `/legion reject <why>`.";
    const remedy = how + whoMayApprove(context);
    const request = {
      pull,
      since: replaces?.revision,
      overrules: overrulesSoFar(context),
      warnings: context.passed.flatMap(({ verdict }) => ("record" in verdict && verdict.record?.warnings) || []),
      obstacles: native.reasons,
      remedy,
    };
    const threads: ThreadName[] =
      context.task.service === "github" || context.issue.stale ? ["pull"] : ["pull", "issue"];
    const effects = threads.flatMap((thread) =>
      unlessDone(context, `ask:${name}:${ask.round}:${thread}`, () => ({
        kind: "comment",
        thread,
        body: paragraphs(mergeRequest({ ...request, files: context.see("diff") }), budgetLine(context, 0)),
        ask,
      })),
    );
    const waiting = `[#${pull.number}](${pull.url}) is waiting for approval at ${shortSha(pull.head)}.`;
    const reason = [waiting, ...native.reasons].join(" ");
    return (
      untilDone(context, "Asking for approval.", effects) ??
      answerUncounted(context, commands) ?? { kind: "wait", needs: "pull-approval", reason, remedy }
    );
  },
});

function approves({ ledger, name, lineage }: StepContext, given: { command: Entry<"command">; ask: Ask }): boolean {
  const { command, ask } = given;
  if (command.reviewedSha !== undefined) return lineage.includes(command.reviewedSha);
  // Elsewhere than on the pull request, "approve" can only mean what Legion last asked for there.
  if (command.thread === "issue") return sameAsk(askAnsweredBy(asks(ledger), command)?.ask, ask);
  const answered = askAnsweredBy(asks(ledger, name), command);
  const early = answered === undefined;
  return (early || sameAsk(answered.ask, ask)) && lineage.includes(headSeenBefore(ledger, command) ?? "");
}

function overrulesSoFar({ passed }: StepContext) {
  return passed.flatMap(({ name: step, verdict }) => {
    const record = "record" in verdict ? verdict.record : undefined;
    return (record?.overrules ?? []).map((overrule) => ({ ...overrule, step }));
  });
}
