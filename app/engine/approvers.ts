import { code } from "../text/inert.ts";
import { listed } from "../text/words.ts";
import type { Service } from "../trackers/tracker.ts";
import { type Entry, entries } from "./ledger.ts";
import { type StepContext, type TaskContext, untilDone } from "./step.ts";
import type { Verdict } from "./verdict.ts";

export function requesterOf({ ledger }: Pick<StepContext, "ledger">): string | undefined {
  return entries(ledger, "mandate")[0]?.requester ?? entries(ledger, "start")[0]?.by;
}

/** Whether the config lets this approval count. That its giver may direct Legion at all has been checked. */
export function mayApprove(
  context: TaskContext,
  { by, service = "github" }: { by: string; service?: Service },
): boolean {
  const { allowed, own_requests } = context.config.approvals;
  if (!own_requests && by === requesterOf(context)) return false;
  if (!allowed) return true;
  const names = allowed.map((name) => name.replace(/^@/, "").toLowerCase());
  // A tracker's name stands for everyone whom the operator lists there.
  if (service !== "github") return names.includes(service);
  const isTracker = (name: string) => context.features.some((feature) => feature.tracker && feature.name === name);
  const named = names.includes(by.toLowerCase()) && !isTracker(by.toLowerCase());
  return named || names.some((name) => name.includes("/") && context.see("inTeam", name, by));
}

/** Says who may approve, where the config narrows that. */
export function whoMayApprove(context: TaskContext): string {
  const { allowed, own_requests } = context.config.approvals;
  const only = allowed ? ` Only ${listed(allowed.map(code))} may approve.` : "";
  return (
    only + (own_requests ? "" : ` ${code(requesterOf(context) ?? "")} asked for this work, and may not approve it.`)
  );
}

/** In the ledger once the giver of this approval has been told that the config does not let it count. */
export function uncountedKey(approval: Entry<"command">): string {
  return `uncounted:${approval.key}`;
}

export function answerUncounted(context: StepContext, approvals: Entry<"command">[]): Verdict | undefined {
  return untilDone(
    context,
    "Answering an approval that does not count.",
    approvals.map((approval) => ({
      kind: "comment",
      key: uncountedKey(approval),
      thread: approval.thread,
      body: `The approval by ${code(approval.by)} does not count.${whoMayApprove(context)}`,
    })),
  );
}
