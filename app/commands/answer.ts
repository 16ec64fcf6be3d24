import { nearest } from "../config/suggest.ts";
import { askAnsweredBy, asks, standingApprovals } from "../pipeline/approvals.ts";
import { uncountedKey } from "../pipeline/approvers.ts";
import { type Entry, entries, recorded } from "../pipeline/ledger.ts";
import { explanation } from "../reports/status.ts";
import type { StepSummary, Task } from "../store/tasks.ts";
import { code } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { paragraphs } from "../text/words.ts";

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
