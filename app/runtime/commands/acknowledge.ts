import { askAnsweredBy, asks, standingApprovals } from "../../engine/approvals.ts";
import { uncountedKey } from "../../engine/approvers.ts";
import { type Entry, entries, recorded } from "../../engine/ledger.ts";
import { isRefusal } from "../../github/errors.ts";
import type { StepSummary, Task } from "../../store/tasks.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { nearest, paragraphs } from "../../text/words.ts";
import { isOutage, replyOnce } from "../../trackers/tracker.ts";
import { recordFact, threadOf, updateTask, type Visit } from "../visit/context.ts";
import { explanation } from "../visit/wording.ts";
import { takenFromReview } from "./receive.ts";

/** Gives each command in this ledger, which the task has acted on, its reaction or its reply. */
export async function acknowledgeCommands(visit: Visit, ledger: Entry[]): Promise<void> {
  for (const command of entries(ledger, "command")) {
    const key = `answered:${command.key}`;
    if (recorded(ledger, key) || recorded(ledger, uncountedKey(command))) continue;
    const thread = threadOf(visit, command.thread);
    const reply = replyTo(command, visit.task, ledger);
    // A review can take no reaction.
    const words = reply ?? (command.reviewedSha === undefined ? undefined : takenFromReview(command.name));
    try {
      if (words) await replyOnce(thread, `reply:${command.commentId}`, words, { type: "response" });
      else await thread.react(command.commentId, "accepted");
    } catch (error) {
      if (isOutage(error)) {
        await updateTask(visit, { view: { behind: true } });
        continue;
      }
      // A locked conversation takes no answer, and must not hold up the task.
      if (!isRefusal(error)) throw error;
    }
    await recordFact(visit, key, { kind: "done" });
  }
}

/** The reply that a command deserves, given what the task made of it. Undefined when a reaction says it all. */
export function replyTo(
  command: Entry<"command">,
  task: Pick<Task, "state" | "view">,
  ledger: Entry[],
): string | undefined {
  const { standing } = task.view;
  const where = standing?.step ? `The task is at \`${standing.step}\`.` : undefined;
  const why = standing ? paragraphs(where, explanation(task.state, standing)) : "Legion has not looked at it yet.";
  if (command.name === "why") return why;
  if (task.state === "merged" && command.name === "approve") return undefined;
  if (task.state === "cancelled" && command.name === "cancel") return undefined;
  if (task.state !== "open") return paragraphs("This task has ended.", why);
  if (command.name === "route" && entries(ledger.slice(0, ledger.indexOf(command)), "scope").length > 0) {
    return "This goal is already split into tasks, so its route stays. Each task takes `/legion route` on its own issue.";
  }
  if (command.name === "skip") return skipProblem(command.argument.split(/\s/)[0] ?? "", task.view.steps ?? []);
  if (command.name === "approve" && command.thread === "issue" && !answersAnOpenAsk(command, ledger)) {
    return paragraphs("Nothing here was waiting for approval, so that did not count.", why);
  }
  return undefined;
}

function answersAnOpenAsk(command: Entry<"command">, ledger: Entry[]): boolean {
  const asked = askAnsweredBy(asks(ledger), command);
  const first = standingApprovals(ledger).find(
    (approval) => askAnsweredBy(asks(ledger), approval) === asked && !recorded(ledger, uncountedKey(approval)),
  );
  return asked !== undefined && (first === undefined || first.key === command.key);
}

function skipProblem(name: string, steps: StepSummary[]): string | undefined {
  const step = steps.find((known) => known.name === name);
  const names = steps.map((known) => known.name);
  if (!step) return `There is no step ${code(clip(name, 50))}.${nearest(name, names)}`;
  return step.required ? `The step \`${name}\` is required. Only the config can change that.` : undefined;
}
