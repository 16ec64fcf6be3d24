import { askAnsweredBy, asks, standingApprovals } from "../../engine/approvals.ts";
import { uncountedKey } from "../../engine/approvers.ts";
import type { Effect } from "../../engine/effects.ts";
import { sentBack } from "../../engine/holds.ts";
import { commands, type Entry, recorded } from "../../engine/ledger.ts";
import type { TaskContext } from "../../engine/step.ts";
import { type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { handToTask } from "../../runtime/commands/receive.ts";
import type { Feature } from "../../runtime/feature.ts";
import { code } from "../../text/inert.ts";
import { paragraphs } from "../../text/words.ts";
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

const SAY_WHY = "Say `/legion reject <why>` to send the work back, or `/legion approve` to let it go on.";

/** With no reason there is nothing to tell an agent, and still nothing may merge. */
function awaitReason({ ledger }: TaskContext): Verdict | undefined {
  const isAnswer = (rejection: Entry<"command">, other: Entry, isLater: boolean) => {
    if (other.kind === "return") return isLater && other.from === "person";
    if (other.kind !== "command" || other.name !== "approve") return false;
    // Comments can be heard in another order than they were written.
    return other.thread === rejection.thread ? other.position > rejection.position : isLater;
  };
  const bare = commands(ledger, "reject").find(
    (one) => !one.argument && !ledger.some((other, at) => isAnswer(one, other, at > ledger.indexOf(one))),
  );
  if (!bare) return undefined;
  return { ...waitForPerson(`${code(bare.by)} rejected the work, and gave no reason.`, SAY_WHY), objection: true };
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
      answer: ({ argument }) => (argument ? undefined : `Legion will not merge this as it stands. ${SAY_WHY}`),
    },
  ],
  notes: rejections,
  before: (context) => (context.step.last ? awaitReason(context) : undefined),
};
