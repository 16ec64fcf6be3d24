import { mergeRequest } from "../../reports/requests.ts";
import { code } from "../../text/inert.ts";
import { listed, shortSha } from "../../text/words.ts";
import { askAnsweredBy, asks, headSeenBefore, presentAsk, sameAsk, standingApprovals } from "../approvals.ts";
import { nativeObstacles } from "../branch-rules.ts";
import type { Effect } from "../effects.ts";
import { type Ask, type Entry, entries, type ThreadName } from "../ledger.ts";
import { stepOptions } from "../options.ts";
import type { PersonReview } from "../review/types.ts";
import { defineStep, pullOf, type StepContext, untilDone } from "../step.ts";
import { pass, type Verdict, waitForPerson } from "../verdict.ts";

export const approveMerge = defineStep({
  name: "approve-merge",
  options: stepOptions({}),
  needs: ["change"],
  provides: "approval",
  returns: { to: "change", rounds: 0 },
  survives: ["base-merge"],

  decide(context) {
    const { ledger, name, lineage } = context;
    const pull = pullOf(context);
    const reviews = context.see("reviews");
    const objection = reviews.find((review) => review.state === "changes_requested");
    if (objection) return answerObjection(context, objection);

    const { ask, replaces } = presentAsk(ledger, name, lineage);
    const approvals = [
      ...standingApprovals(ledger).filter((command) => approves(context, { command, ask })),
      ...reviews.filter((review) => review.state === "approved" && lineage.includes(review.sha)),
    ];
    const approvers = [...new Set(approvals.map(({ by }) => by))];
    if (approvers.length > 0) {
      return pass(`Approved by ${listed(approvers.map(code))}.`, { revision: pull.head, value: approvers });
    }

    const native = nativeObstacles(context);
    const remedy = native.needsReview
      ? "Give the pull request an approving GitHub review. Legion takes that as its own approval too."
      : "Reply `/legion approve` on the pull request or give it an approving review, or `/legion reject <why>`.";
    const body = mergeRequest({ pull, since: replaces?.revision, obstacles: native.reasons, remedy });
    const threads: ThreadName[] = context.task.service === "github" ? ["pull"] : ["pull", "issue"];
    const effects = threads.map(
      (thread): Effect => ({ kind: "comment", key: `ask:${name}:${ask.round}:${thread}`, thread, body, ask }),
    );
    const waiting = `[#${pull.number}](${pull.url}) is waiting for approval at ${shortSha(pull.head)}.`;
    const reason = [waiting, ...native.reasons].join(" ");
    return (
      untilDone(context, "Asking for approval.", effects) ?? { kind: "wait", needs: "pull-approval", reason, remedy }
    );
  },
});

function approves({ ledger, name, lineage }: StepContext, given: { command: Entry<"command">; ask: Ask }): boolean {
  const { command, ask } = given;
  // Elsewhere than on the pull request, "approve" can only mean what Legion last asked for there.
  if (command.thread === "issue") return sameAsk(askAnsweredBy(asks(ledger), command)?.ask, ask);
  const answered = askAnsweredBy(asks(ledger, name), command);
  const early = answered === undefined;
  return (early || sameAsk(answered.ask, ask)) && lineage.includes(headSeenBefore(ledger, command) ?? "");
}

/** A request for changes is acted on once. After that, only its author can say that it is met. */
function answerObjection({ ledger, see }: StepContext, review: PersonReview): Verdict {
  const cause = `review:${review.id}`;
  const reason = `${code(review.by)} asked for changes.`;
  if (entries(ledger, "return").some((entry) => entry.cause === cause)) {
    return waitForPerson(`${reason} The implementer has answered.`, `${code(review.by)}: please review it again.`);
  }
  const feedback = [`${review.by} asked for changes.`, ...see("reviewText", review.id)];
  return { kind: "redo", cause, reason, feedback, byPerson: true };
}
