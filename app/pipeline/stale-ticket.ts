import type { Snapshot } from "./snapshot.ts";
import type { Verdict } from "./verdict.ts";

/** The ticket may have been edited or cancelled since it was last seen. The sweep wakes the task when Linear is back. */
export function awaitTicket({ issue }: Pick<Snapshot, "issue">): Verdict | undefined {
  if (!issue.stale) return undefined;
  const remedy =
    "Check Linear's status, and run `legion doctor` in case access was revoked. Legion goes on once it can read the ticket.";
  return {
    kind: "wait",
    reason: "Waiting for Linear, as the ticket cannot be read.",
    deadline: { key: "ticket-unreadable", minutes: 24 * 60, remedy, pollMs: Number.POSITIVE_INFINITY },
  };
}
