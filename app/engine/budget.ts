import { HOUR } from "../clock.ts";
import { code } from "../text/inert.ts";
import { dollars, estimatedIn, estimateNote, paragraphs } from "../text/words.ts";
import type { Config } from "./config.ts";
import type { Effect } from "./effects.ts";
import { recorded } from "./ledger.ts";
import type { Budget, Period, Snapshot } from "./snapshot.ts";
import { type Verdict, waitForPerson } from "./verdict.ts";

const WARN_AT = 0.8;

/** Starts the name of whoever throws a switch from the command line. No GitHub login has a space. */
export const OPERATOR = "operator ";

/** The operator's caps hold whatever a repository, or a person's `/legion budget`, asks for. */
export function limitsOf(
  config: Config,
  given: { caps: Partial<Record<Period, number>>; raisedTo?: number },
): Budget["limits"] {
  const limit = (period: Period) => {
    const asked = (period === "issue" ? given.raisedTo : undefined) ?? config.limits[`max_dollars_per_${period}`];
    return Math.min(asked, given.caps[period] ?? asked);
  };
  return { run: limit("run"), issue: limit("issue"), hour: limit("hour"), day: limit("day"), month: limit("month") };
}

/** The hard limit that is reached, if any. The hourly one only slows the work down. */
export function reached({ limits, spent }: Budget): "issue" | "day" | "month" | undefined {
  return (["issue", "month", "day"] as const).find((period) => spent[period] >= limits[period]);
}

/** No run begins past a hard limit. Those under way are stopped by their next heartbeat, and hand back what they have. */
export function withinBudget(verdict: Verdict, { budget, runs }: Snapshot): Verdict {
  const period = budget && reached(budget);
  const tight = budget && tooTight(budget);
  const queued = runs.filter((run) => run.status === "queued" && verdict.awaits?.includes(run.id)).map(({ id }) => id);
  if (!budget || (verdict.kind !== "run" && queued.length === 0)) return verdict;
  const awaits = verdict.awaits?.filter((id) => !queued.includes(id));
  if (!period) return tight ? afterTheOthers(budget, tight, awaits) : verdict;
  const used = `has spent ${dollars(budget.spent[period])} of its ${dollars(budget.limits[period])}`;
  const cause = `budget:${period}:${budget.limits[period]}`;
  if (period === "issue") {
    const raisable = budget.spent.issue < budget.ceiling;
    const remedy = raisable
      ? "Say `/legion budget <dollars>` with a higher total, and the work goes on from where it stopped."
      : "That is the operator's cap. Ask them to raise it, or finish the work yourself.";
    return { kind: "escalate", cause, reason: `This issue ${used}.`, remedy, awaits };
  }
  const reason = `This repository ${used} for ${period === "day" ? "24 hours" : "30 days"}.`;
  const remedy = `Raise \`limits.max_dollars_per_${period}\`, or wait: Legion goes on by itself once there is room.`;
  return { kind: "escalate", cause, reason, remedy, awaits, againInMs: HOUR / 4 };
}

/** The limit under which this task could not be finished as well as those before it. */
function tooTight({ limits, spent, needs }: Budget): "day" | "month" | undefined {
  if (!needs?.ahead) return undefined;
  return (["month", "day"] as const).find((period) => spent[period] + needs.ahead + needs.own > limits[period]);
}

function afterTheOthers({ limits }: Budget, period: "day" | "month", awaits?: string[]): Verdict {
  const span = period === "day" ? "24 hours" : "30 days";
  const reason = `What is left of this repository's ${dollars(limits[period])} for ${span} is kept for the tasks in flight.`;
  const remedy = `Raise \`limits.max_dollars_per_${period}\`, or wait: Legion goes on by itself once there is room.`;
  return {
    kind: "wait",
    reason,
    remedy,
    awaits,
    deadline: { key: "budget", minutes: 48 * 60, remedy, pollMs: HOUR / 4 },
  };
}

export function budgetWarning({ budget, ledger, runs }: Snapshot): Effect[] {
  if (!budget || reached(budget) || budget.spent.issue < WARN_AT * budget.limits.issue) return [];
  const key = `budget-warning:${budget.limits.issue}`;
  // A graph shares one budget, and its parent speaks for it.
  if (recorded(ledger, key) || recorded(ledger, "mandate")) return [];
  const body = `⚠️ This issue has spent ${dollars(budget.spent.issue)} of its ${dollars(budget.limits.issue)}. Work stops at the limit; \`/legion budget <dollars>\` raises it.`;
  return [{ kind: "comment", key, thread: "issue", body: paragraphs(body, estimateNote(estimatedIn(runs))) }];
}

/** For an approval request. `tasks` is how many are still to be built. */
export function budgetLine({ budget }: Snapshot, tasks: number): string | undefined {
  if (!budget) return undefined;
  const standing = `Spent: ${dollars(budget.spent.issue)} of a budget of ${dollars(budget.limits.issue)}.`;
  if (tasks === 0 || budget.typical === undefined) return standing;
  return `${standing} Estimate for the work: about ${dollars(budget.typical * tasks)}.`;
}

/** Who holds the work, and how it goes on. */
export function explainSwitch(held: NonNullable<Snapshot["task"]["switch"]>): [reason: string, remedy: string] {
  const { state, scope, set_by } = held;
  const [what, remedy] = scope.startsWith("task:")
    ? ["this task", "Say `/legion resume` where it was stopped."]
    : [scope === "all" ? "everything" : "this repository", "Say `/legion resume repo`."];
  return [
    `${code(set_by)} ${state === "paused" ? "paused" : "threw the kill switch for"} ${what}.`,
    scope === "all" || set_by.startsWith(OPERATOR) ? "Ask Legion's operator to resume." : remedy,
  ];
}

export function switchedOff({ task }: Snapshot): Verdict | undefined {
  return task.switch && { ...waitForPerson(...explainSwitch(task.switch)), heldBy: task.switch.scope };
}
