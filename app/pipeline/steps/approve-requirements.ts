import { digest } from "../../digest.ts";
import { requirementsRequest } from "../../reports/requests.ts";
import { code } from "../../text/inert.ts";
import { type Asked, askAnsweredBy, asks, presentAsk, sameAsk, standingApprovals } from "../approvals.ts";
import { entries } from "../ledger.ts";
import { stepOptions } from "../options.ts";
import { defineStep, type StepContext } from "../step.ts";
import { doing, pass, type Verdict } from "../verdict.ts";

const APPROVED_LABEL = "approved";

export const approveRequirements = defineStep({
  name: "approve-requirements",
  options: stepOptions({}),
  uses: ["requirements"],
  provides: "go-ahead",

  decide(context) {
    const { ledger, name, issue, handoffs } = context;
    const revision = `${issue.revision}:${digest(handoffs.requirements?.revision)}`;
    const { ask, replaces } = presentAsk(ledger, name, [revision]);
    const asked = asks(ledger, name).find((entry) => sameAsk(entry.ask, ask));
    if (!asked) {
      const body = requirementsRequest({
        written: "requirements" in handoffs,
        changed: replaces && (replaces.revision.startsWith(issue.revision) ? "requirements" : "issue"),
      });
      const key = `ask:${name}:${ask.round}`;
      return doing("Asking for approval.", [
        { kind: "comment", key, thread: "issue", body, ask, clearLabel: APPROVED_LABEL },
      ]);
    }

    const approval =
      standingApprovals(ledger).find(
        (command) => command.thread === "issue" && askAnsweredBy(asks(ledger), command) === asked,
      ) ?? entries(ledger, "labelApproval").find((entry) => entry.ask === asked.key);
    if (approval) return pass(`Approved by ${code(approval.by)}.`);
    return (
      approvalByLabel(context, asked) ?? {
        kind: "wait",
        needs: "issue-approval",
        reason: "The requirements are waiting for approval.",
        remedy: "Reply `/legion approve`, or `/legion reject <why>` to have them changed.",
      }
    );
  },
});

function approvalByLabel({ issue, see }: StepContext, asked: Asked): Verdict | undefined {
  const added = issue.labels.includes(APPROVED_LABEL) ? see("labelledByApprover", APPROVED_LABEL) : undefined;
  if (!added || added.position <= (asked.labelMark ?? Number.POSITIVE_INFINITY)) return undefined;
  const fact = { kind: "labelApproval", ask: asked.key, by: added.by } as const;
  return doing("Recording the approval.", [{ kind: "record", key: `label:${asked.key}`, fact }]);
}
