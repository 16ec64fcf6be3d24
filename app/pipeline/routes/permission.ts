import type { Config } from "../../config/schema.ts";
import { code } from "../../text/inert.ts";
import { mayApprove, whoMayApprove } from "../approvers.ts";
import { stagesOf } from "../stages.ts";
import type { StepContext } from "../step.ts";
import { STEPS } from "../steps/index.ts";
import { type Verdict, waitForPerson } from "../verdict.ts";
import { routePicks, standingPick } from "./named.ts";

/** The later an approval comes, the more of the work it covers. -1 for none. */
function lastApproval(config: Config): number {
  return STEPS.findLastIndex((step) => step.approval && stagesOf(config).some((stage) => stage.step === step));
}

/**
 * To pick a route without the pipeline's last approval is to give that approval in advance. `rules` is the config
 * before any route. A route that a child inherits has passed this on its parent.
 */
export function awaitRouteApprover(context: StepContext, rules: Config): Verdict | undefined {
  const { config, ledger, task } = context;
  const standing = standingPick(ledger);
  // After a split the route is fixed, but a later pick can still vouch for it.
  const picks = standing < 0 ? [] : routePicks(ledger).slice(standing);
  const [pick] = picks;
  if (!pick || lastApproval(config) >= lastApproval(rules)) return undefined;
  if (
    picks.some(({ name, by, service = task.service }) => name === pick.name && mayApprove(context, { by, service }))
  ) {
    return undefined;
  }
  return waitForPerson(
    `${code(pick.by)} picked the route ${code(pick.name)}, which leaves out an approval that they may not give.`,
    `Have an approver say \`/legion route ${pick.name}\`, or say \`/legion route default\`.${whoMayApprove(context)}`,
  );
}
