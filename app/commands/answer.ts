import { askAnsweredBy, asks, standingApprovals } from "../pipeline/approvals.ts";
import type { Entry } from "../pipeline/ledger.ts";
import { explanation } from "../reports/status.ts";
import type { Task } from "../store/tasks.ts";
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
  if (command.name === "approve" && command.thread === "issue" && !answersAnOpenAsk(command, ledger)) {
    return paragraphs("Nothing here was waiting for approval, so that did not count.", why);
  }
  return undefined;
}

function answersAnOpenAsk(command: Entry<"command">, ledger: Entry[]): boolean {
  const asked = askAnsweredBy(asks(ledger), command);
  const first = standingApprovals(ledger).find((approval) => askAnsweredBy(asks(ledger), approval) === asked);
  return asked !== undefined && (first === undefined || first.key === command.key);
}
