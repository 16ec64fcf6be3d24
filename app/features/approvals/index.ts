import { askAnsweredBy, asks, standingApprovals } from "../../engine/approvals.ts";
import { uncountedKey } from "../../engine/approvers.ts";
import type { Effect } from "../../engine/effects.ts";
import { sentBack } from "../../engine/holds.ts";
import { commands, type Entry, recorded } from "../../engine/ledger.ts";
import type { TaskContext } from "../../engine/step.ts";
import { handToTask } from "../../runtime/commands/receive.ts";
import type { Feature } from "../../runtime/feature.ts";
import { paragraphs } from "../../text/words.ts";
import { bareRejectionReply, holdForReason } from "./bare-rejection.ts";
import { approveMerge } from "./merge-step.ts";
import { approveRequirements } from "./requirements-step.ts";

function answersAnOpenAsk(command: Entry<"command">, ledger: Entry[]): boolean {
  const asked = askAnsweredBy(asks(ledger), command);
  const first = standingApprovals(ledger).find(
    (approval) => askAnsweredBy(asks(ledger), approval) === asked && !recorded(ledger, uncountedKey(approval)),
  );
  return asked !== undefined && (first === undefined || first.key === command.key);
}

function rejections(task: TaskContext): Effect[] {
  return commands(task.ledger, "reject").flatMap(({ key, by, argument, thread }) => {
    if (!argument) return [];
    const aboutRequirements = thread === "issue" && task.task.needs === "issue-approval";
    return sentBack(task, { cause: key, feedback: `${by} rejected the work: ${argument}`, aboutRequirements });
  });
}

export const approvals: Feature = {
  name: "approvals",
  steps: [approveRequirements, approveMerge],
  commands: [
    {
      name: "approve",
      help: "Approves what Legion asked about: the requirements, or the pull request's head.",
      alone: true,
      evenIf: ["merged"],
      run: handToTask,
      answer: (command, { task, ledger, standing }) =>
        task.state === "open" && command.thread === "issue" && !answersAnOpenAsk(command, ledger)
          ? paragraphs("Nothing here was waiting for approval, so that did not count.", standing)
          : undefined,
    },
    {
      name: "reject",
      needs: ["why"],
      evenBare: true,
      help: "Sends the requirements or the change back, with your reason.",
      objects: true,
      run: handToTask,
      answer: ({ argument }, { ledger }) => (argument ? undefined : bareRejectionReply(ledger)),
    },
  ],
  notes: rejections,
  before: holdForReason,
};
