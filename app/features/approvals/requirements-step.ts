import { Requirements } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import { textRevision } from "../../engine/inputs.ts";
import { issueApproval } from "../../engine/issue-approval.ts";
import { filesBeyond, standingGrant } from "../../engine/parent.ts";
import { defineStep, stepOptions } from "../../engine/step.ts";
import { pass } from "../../engine/verdict.ts";
import { code, inertLine } from "../../text/inert.ts";
import { listedUpTo, paragraphs } from "../../text/words.ts";

export const approveRequirements = defineStep({
  name: "approve-requirements",
  reads: ["requirements"],
  options: stepOptions({}),
  uses: ["requirements"],
  provides: "go-ahead",
  approval: true,

  decide(context) {
    const { handoffs, ledger } = context;
    const text = textRevision(ledger);
    const grant = standingGrant(context);
    const requirements = Requirements.safeParse(handoffs.requirements?.value).data;
    const { files = [], tasks = [] } = requirements ?? {};
    const named = [...files, ...tasks.flatMap((task) => task.files)];
    const beyond = grant?.approvedBy.length ? filesBeyond(grant.files, named) : [];
    if (grant?.approvedBy.length && beyond.length === 0) {
      const { parent, approvedBy } = grant;
      return pass(
        `Approved with the graph of ${inertLine(parent)}.`,
        { revision: "given", value: undefined },
        { approvedBy },
      );
    }
    return issueApproval(context, {
      revision: `${text}:${digest(handoffs.requirements?.run ?? handoffs.requirements?.revision)}`,
      tasks: requirements?.tasks?.length ?? 1,
      subject: "The requirements are",
      post: handoffs.requirements?.post,
      request: (replaces, whom) =>
        requirementsRequest({
          whom,
          written: "requirements" in handoffs,
          beyond,
          changed: replaces && (replaces.revision.startsWith(text) ? "requirements" : "issue"),
        }),
    });
  },
});

export function requirementsRequest(given: {
  whom: string;
  written: boolean;
  /** The files that a child's own architect names, and its parent's graph did not. */
  beyond: string[];
  changed?: "issue" | "requirements";
}): string {
  const change = given.changed === "issue" ? "The issue's text was edited" : "The requirements were rewritten";
  return paragraphs(
    `**Approval needed:** ${given.whom}${given.written ? "are these requirements" : "is this issue"} what you want built?`,
    given.beyond.length > 0 &&
      `They go beyond the files that were approved with the parent's graph: ${listedUpTo(100, given.beyond.map(code))}.`,
    given.changed && `${change} since Legion last asked, so no earlier approval counts.`,
    "Reply `/legion approve` or add the label `approved`. To ask for changes, reply `/legion reject <why>`.",
  );
}
