import { code, inertLine } from "../text/inert.ts";
import { capitalised, listed } from "../text/words.ts";
import type { Effect } from "./effects.ts";
import { START_LABEL } from "./labels.ts";
import { commands, entries, epochOf, pullAccess, recorded } from "./ledger.ts";
import type { Snapshot } from "./snapshot.ts";
import { providerStage } from "./stages.ts";
import type { Ending, StepContext, TaskContext } from "./step.ts";
import { RETRY, type Verdict, waitForPerson } from "./verdict.ts";

// What people have done outside the pipeline. Each of these comes before any step is asked.

const MOST_EDITS = 10;

export function endingOf({ issue, pull, ledger }: Pick<Snapshot, "issue" | "pull" | "ledger">): Ending | undefined {
  const cancelled = (reason: string): Ending => ({ state: "cancelled", reason });
  if (pull?.state === "merged")
    return {
      state: pullAccess(ledger) !== "own" ? "finished" : "merged",
      reason: `[#${pull.number}](${pull.url}) is merged.`,
    };
  const [begun] = entries(ledger, "ending");
  if (begun) return { state: begun.state, reason: begun.reason };
  const [cancel] = commands(ledger, "cancel");
  if (cancel) return cancelled(`Cancelled by ${code(cancel.by)}.`);
  const [orphaned] = entries(ledger, "orphaned");
  if (orphaned) return cancelled(`Its parent, ${inertLine(orphaned.parent)}, was cancelled.`);
  if (pull?.state === "closed") return cancelled(`[#${pull.number}](${pull.url}) was closed without merging.`);
  if (issue.movedTo) return cancelled(`The issue was transferred to ${issue.movedTo.url}.`);
  if (issue.gone) return cancelled("The issue was deleted, or moved to where Legion cannot see it.");
  if (!issue.open) return cancelled("The issue was closed.");
  const startedByLabel = entries(ledger, "start").some((start) => start.trigger === "label");
  if (startedByLabel && !issue.labels.includes(START_LABEL)) return cancelled("The `legion` label was removed.");
  const delegated = entries(ledger, "start").some((start) => start.trigger === "delegation");
  if (delegated && issue.delegated === false) return cancelled("The ticket is no longer delegated to Legion.");
  return undefined;
}

export function holdOf({ pull, repo, ledger }: Snapshot): Verdict | undefined {
  // Each edit costs runs, and the issue's author may be anyone.
  if (entries(ledger, "request").filter(({ epoch }) => epoch === epochOf(ledger)).length > MOST_EDITS + 1) {
    const reason = `The issue's text has been edited more than ${MOST_EDITS} times, and each edit starts the work again.`;
    return { kind: "escalate", cause: "edits", reason, remedy: `Say ${RETRY} once the text is settled.` };
  }
  if (pull?.draft && pullAccess(ledger) === "own") {
    return waitForPerson(`[#${pull.number}](${pull.url}) is a draft.`, "Mark it ready for review to let Legion go on.");
  }
  if (pull && pull.base !== repo.base && pullAccess(ledger) !== "read") {
    return waitForPerson(
      `[#${pull.number}](${pull.url}) now targets ${code(pull.base)}. Legion merges only into ${repo.base === repo.defaultBranch ? "the default branch" : "the task's base"}.`,
      `Change its base back to ${code(repo.base)}, or merge it yourself.`,
    );
  }
  return undefined;
}

/** Blocking relations hold back the start of the work, and its merge. In between, it may as well go on. */
export function blockedBy({ issue, see }: StepContext): Verdict | undefined {
  const blockers = issue.blocked ? see("blockers") : [];
  if (blockers.length === 0) return undefined;
  const reason = `Blocked by ${listed(blockers.slice(0, 20).map(({ key, url }) => `[${inertLine(key)}](${url})`))}.`;
  const remedy = "Close what blocks it, or remove the relation.";
  return {
    kind: "wait",
    reason,
    remedy,
    deadline: {
      key: "blocked-by-issues",
      onIssues: true,
      minutes: 14 * 24 * 60,
      remedy,
      pollMs: Number.POSITIVE_INFINITY,
    },
  };
}

/** Sends the work back on a person's word, wherever the task stands. With no pull request, it goes to the first agent. */
export function sentBack(
  { ledger, pull, stages }: TaskContext,
  given: { cause: string; feedback: string; aboutRequirements?: boolean },
): Effect[] {
  const { cause, feedback, aboutRequirements } = given;
  const key = `return:${cause}`;
  const target = aboutRequirements || !pull ? stages.find(({ step }) => step.seats) : providerStage(stages, "change");
  if (!target || recorded(ledger, key) || pullAccess(ledger) === "read") return [];
  const fact = { from: "person", to: target.name, cause, feedback: [feedback], epoch: epochOf(ledger) };
  return [{ kind: "record", key, fact: { kind: "return", ...fact } }];
}

const LONGEST_ISSUE = 150_000;

/** The text goes into every prompt, and a text that was cut would not be the one that a person approved. */
export function issueTooLong({ body }: { body: string }): Verdict | undefined {
  if (body.length <= LONGEST_ISSUE) return undefined;
  return {
    kind: "escalate",
    cause: "issue-length",
    reason: `The issue's text has ${body.length} characters, and the limit is ${LONGEST_ISSUE}.`,
    remedy: "Shorten it, or move the bulk to a file in the repository. Legion then goes on by itself.",
  };
}

/** The ticket may have been edited or cancelled since it was last seen. The sweep wakes the task when its tracker is back. */
export function awaitTicket({ issue, task }: Snapshot): Verdict | undefined {
  if (!issue.stale) return undefined;
  const tracker = capitalised(task.service);
  const remedy = `Check ${tracker}'s status, and run \`legion doctor\` in case access was revoked. Legion goes on once it can read the ticket.`;
  return {
    kind: "wait",
    reason: `Waiting for ${tracker}, as the ticket cannot be read.`,
    deadline: { key: "ticket-unreadable", minutes: 24 * 60, remedy, pollMs: Number.POSITIVE_INFINITY },
  };
}
