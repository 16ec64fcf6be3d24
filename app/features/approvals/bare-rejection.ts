import { mayApprove } from "../../engine/approvers.ts";
import { commands, type Entry, entries } from "../../engine/ledger.ts";
import type { StepContext } from "../../engine/step.ts";
import { type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";

// A rejection with no reason has nothing to tell an agent, and still nothing may merge.

const SAY_WHY = "Say `/legion reject <why>` to send the work back";
const REMEDY = `${SAY_WHY}, or \`/legion approve\` to let it go on.`;

export function bareRejectionReply(ledger: Entry[]): string {
  return entries(ledger, "scope").length > 0
    ? `This goal's tasks go on. ${SAY_WHY}, or \`/legion cancel\` to stop them.`
    : `Legion will not merge this as it stands. ${REMEDY}`;
}

/** Holds the pipeline's last step, which may be a gate that leaves the merge to others. */
export function holdForReason(context: StepContext): Verdict | undefined {
  const { ledger, stages, step, name, pull } = context;
  if (!pull || stages.at(-1)?.name !== name) return undefined;
  const bare = commands(ledger, "reject").find((one) => !one.argument && !isAnswered(context, one));
  if (!bare || (!step.last && step.decide(context).kind !== "pass")) return undefined;
  return { ...waitForPerson(`${code(bare.by)} rejected the work, and gave no reason.`, REMEDY), objection: true };
}

function isAnswered(context: StepContext, rejection: Entry<"command">): boolean {
  const { ledger } = context;
  const later = ledger.slice(ledger.indexOf(rejection));
  if (entries(later, "return").some(({ from }) => from === "person")) return true;
  if (!rejection.head && entries(later, "labelApproval").length > 0) return true;
  // Comments can be heard in another order than they were written. One on a GitHub issue approves no pull request.
  const follows = (approval: Entry<"command">) =>
    approval.thread === rejection.thread
      ? approval.position > rejection.position
      : later.includes(approval) && (approval.thread === "pull" || approval.service !== "github");
  return commands(ledger, "approve").some((approval) => follows(approval) && mayApprove(context, approval));
}
