import { Requirements } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import { requirementsRequest } from "../../reports/requests.ts";
import { inertLine } from "../../text/inert.ts";
import { filesBeyond } from "../graph/files.ts";
import { standingMandate } from "../graph/mandate.ts";
import { issueApproval } from "../issue-approval.ts";
import { stepOptions } from "../options.ts";
import { providerStage, stagesOf } from "../stages.ts";
import { defineStep, type Step } from "../step.ts";
import { pass } from "../verdict.ts";

export const approveRequirements: Step = defineStep({
  name: "approve-requirements",
  options: stepOptions({}),
  uses: ["requirements"],
  provides: "go-ahead",
  approval: true,

  decide(context) {
    const { issue, handoffs, config } = context;
    const mandate = standingMandate(context, providerStage(stagesOf(config), "requirements")?.name);
    const requirements = Requirements.safeParse(handoffs.requirements?.value).data;
    const { files = [], tasks = [] } = requirements ?? {};
    const named = [...files, ...tasks.flatMap((task) => task.files)];
    const beyond = mandate?.approvedBy.length ? filesBeyond(mandate.files, named) : [];
    if (mandate?.approvedBy.length && beyond.length === 0) {
      const { parent, approvedBy } = mandate;
      return pass(
        `Approved with the graph of ${inertLine(parent)}.`,
        { revision: "given", value: undefined },
        { approvedBy },
      );
    }
    return issueApproval(context, {
      revision: `${issue.revision}:${digest(handoffs.requirements?.revision)}`,
      tasks: requirements?.tasks?.length ?? 1,
      subject: "The requirements are",
      request: (replaces) =>
        requirementsRequest({
          written: "requirements" in handoffs,
          beyond,
          changed: replaces && (replaces.revision.startsWith(issue.revision) ? "requirements" : "issue"),
        }),
    });
  },
});
