import { code } from "../text/inert.ts";
import { paragraphs } from "../text/words.ts";
import { type Asked, askAnsweredBy, asks, presentAsk, sameAsk, standingApprovals } from "./approvals.ts";
import { answerUncounted, mayApprove, whoMayApprove } from "./approvers.ts";
import { budgetLine } from "./budget.ts";
import { awaitTicket } from "./holds.ts";
import { APPROVED_LABEL } from "./labels.ts";
import { type Ask, entries } from "./ledger.ts";
import { mentions, withReminder } from "./reminder.ts";
import type { StepContext } from "./step.ts";
import { doing, type Handoff, pass, type Verdict } from "./verdict.ts";

/** Asks on the issue for approval of `revision`, and passes once a person has given it after that. */
export function issueApproval(
  context: StepContext,
  given: {
    revision: string;
    subject: string;
    tasks: number;
    /** What is to be approved, if that is yet to be posted. */
    post?: Handoff["post"];
    /** `whom` is mentions, ready to lead a sentence. */
    request(replaces: Ask | undefined, whom: string): string;
  },
): Verdict {
  const { ledger, name } = context;
  const { ask, replaces } = presentAsk(ledger, name, [given.revision]);
  const asked = asks(ledger, name).find((entry) => sameAsk(entry.ask, ask));
  if (!asked) {
    const comment = {
      key: `ask:${name}:${ask.round}`,
      thread: "issue",
      carries: given.post?.key,
      body: paragraphs(
        given.post?.body,
        given.request(replaces, mentions(context, context.task.service)),
        whoMayApprove(context).trim(),
        budgetLine(context, given.tasks),
      ),
    } as const;
    return (
      awaitTicket(context) ??
      doing("Asking for approval.", [{ kind: "comment", ...comment, ask, clearLabel: APPROVED_LABEL }])
    );
  }

  const answers = standingApprovals(ledger).filter((command) => askAnsweredBy(asks(ledger), command) === asked);
  const approval =
    answers.find((command) => mayApprove(context, command)) ??
    entries(ledger, "labelApproval").find((entry) => entry.ask === asked.key);
  if (approval) {
    const record = { approvedBy: [approval.by], evidence: [{ label: "The request", url: asked.url }] };
    return pass(`Approved by ${code(approval.by)}.`, { revision: "given", value: undefined }, record);
  }
  return (
    approvalByLabel(context, asked) ??
    answerUncounted(context, answers) ??
    withReminder(context, [asked], {
      kind: "wait",
      needs: "issue-approval",
      reason: `${given.subject} waiting for approval.`,
      remedy: `Reply \`/legion approve\`, or \`/legion reject <why>\` to ask for changes.${whoMayApprove(context)}`,
    })
  );
}

function approvalByLabel(context: StepContext, asked: Asked): Verdict | undefined {
  const { issue, see, task } = context;
  const added = issue.labels.includes(APPROVED_LABEL) ? see("labelledByApprover", APPROVED_LABEL) : undefined;
  if (!added || added.position <= (asked.labelMark ?? Number.POSITIVE_INFINITY)) return undefined;
  if (!mayApprove(context, { by: added.by, service: task.service })) return undefined;
  const fact = { kind: "labelApproval", ask: asked.key, by: added.by } as const;
  return doing("Recording the approval.", [{ kind: "record", key: `label:${asked.key}`, fact }]);
}
