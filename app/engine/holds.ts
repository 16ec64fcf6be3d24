import type { Config } from "../config/schema.ts";
import { routeNameOf, routeNames } from "../features/routes/index.ts";
import { code, inertLine } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { listed } from "../text/words.ts";
import type { Effect } from "./effects.ts";
import { START_LABEL } from "./labels.ts";
import { commands, entries, epochOf, errandOf, recorded } from "./ledger.ts";
import type { Snapshot } from "./snapshot.ts";
import { providerStage, type Stage } from "./stages.ts";
import type { StepContext } from "./step.ts";
import { RETRY, type Verdict, waitForPerson } from "./verdict.ts";

// What people have done outside the pipeline. Each of these comes before any step is asked.

/** Ends the key of the wait of a task that other issues block. */
export const BLOCKED = "blocked-by-issues";

const MOST_EDITS = 10;

export interface Ending {
  state: "merged" | "finished" | "cancelled";
  reason: string;
}

export function endingOf({ issue, pull, ledger }: Pick<Snapshot, "issue" | "pull" | "ledger">): Ending | undefined {
  const cancelled = (reason: string): Ending => ({ state: "cancelled", reason });
  if (pull?.state === "merged")
    return { state: errandOf(ledger) ? "finished" : "merged", reason: `[#${pull.number}](${pull.url}) is merged.` };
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

export function holdOf({ pull, repo, ledger }: Snapshot, config: Config): Verdict | undefined {
  const route = routeNameOf(ledger);
  if (route !== undefined && !routeNames(config).includes(route)) {
    return waitForPerson(
      `There is no route ${code(clip(route, 50))}.`,
      `Say \`/legion route <name>\` with one of ${listed(routeNames(config).map(code))}.`,
    );
  }
  // Each edit costs runs, and the issue's author may be anyone.
  if (entries(ledger, "request").filter(({ epoch }) => epoch === epochOf(ledger)).length > MOST_EDITS + 1) {
    const reason = `The issue's text has been edited more than ${MOST_EDITS} times, and each edit starts the work again.`;
    return { kind: "escalate", cause: "edits", reason, remedy: `Say ${RETRY} once the text is settled.` };
  }
  if (pull?.draft && !errandOf(ledger)) {
    return waitForPerson(`[#${pull.number}](${pull.url}) is a draft.`, "Mark it ready for review to let Legion go on.");
  }
  if (pull && pull.base !== repo.defaultBranch && errandOf(ledger) !== "review") {
    return waitForPerson(
      `[#${pull.number}](${pull.url}) now targets ${code(pull.base)}. Legion merges only into the default branch.`,
      `Change its base back to ${code(repo.defaultBranch)}, or merge it yourself.`,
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
    deadline: { key: BLOCKED, minutes: 14 * 24 * 60, remedy, pollMs: Number.POSITIVE_INFINITY },
  };
}

/** What must be in the ledger before the steps read it: new text, a new head, and where each rejection goes. */
export function bookkeeping(snapshot: Snapshot, stages: Stage[]): Effect[] {
  return [...noteRequest(snapshot), ...noteHead(snapshot), ...routeRejections(snapshot, stages)];
}

function noteRequest({ issue: { revision }, ledger }: Snapshot): Effect[] {
  const known = entries(ledger, "request");
  if (known.at(-1)?.revision === revision) return [];
  return [
    { kind: "record", key: `request:${known.length}`, fact: { kind: "request", revision, epoch: epochOf(ledger) } },
  ];
}

function noteHead({ pull, ledger }: Snapshot): Effect[] {
  const seen = entries(ledger, "seen");
  if (!pull || seen.at(-1)?.sha === pull.head) return [];
  return [{ kind: "noteHead", key: `seen:${seen.length}`, sha: pull.head }];
}

/** `/legion reject` and `/legion fix` send the work back, wherever the task stands. */
function routeRejections({ ledger, pull, task }: Snapshot, stages: Stage[]): Effect[] {
  const asked = entries(ledger, "start").filter(({ errand }) => errand === "fix");
  const requests = [
    ...asked.map(({ key, by, request }) => ({ key, by, name: "fix", argument: request, thread: "pull" })),
    ...entries(ledger, "command").filter(({ name }) => name === "reject" || name === "fix"),
  ];
  return requests.flatMap(({ key: cause, by, name, argument, thread }): Effect[] => {
    const key = `return:${cause}`;
    const aboutRequirements = !pull || (name === "reject" && thread === "issue" && task.needs === "issue-approval");
    const target = aboutRequirements ? stages.find(({ step }) => step.seats) : providerStage(stages, "change");
    if (!target || recorded(ledger, key) || errandOf(ledger) === "review") return [];
    const feedback = [`${by} ${name === "fix" ? "asks for a fix" : "rejected the work"}: ${argument}`];
    const fact = { from: "person", to: target.name, cause, feedback, epoch: epochOf(ledger) };
    return [{ kind: "record", key, fact: { kind: "return", ...fact } }];
  });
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
