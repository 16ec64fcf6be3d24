import { uncountedKey } from "../../engine/approvers.ts";
import { type Entry, entries, recorded } from "../../engine/ledger.ts";
import { isRefusal } from "../../github/errors.ts";
import { paragraphs } from "../../text/words.ts";
import { isOutage, replyOnce } from "../../trackers/tracker.ts";
import { recordFact, threadOf, updateTask, type Visit } from "../visit/context.ts";
import { explanation } from "../visit/wording.ts";
import { takenFromReview } from "./receive.ts";
import { commandNamed } from "./usage.ts";

/** Gives each command in this ledger, which the task has acted on, its reaction or its reply. */
export async function acknowledgeCommands(visit: Visit, ledger: Entry[]): Promise<void> {
  for (const command of entries(ledger, "command")) {
    const key = `answered:${command.key}`;
    if (recorded(ledger, key) || recorded(ledger, uncountedKey(command))) continue;
    const thread = threadOf(visit, command.thread);
    const reply = replyTo(visit, command, ledger);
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
function replyTo(visit: Visit, command: Entry<"command">, ledger: Entry[]): string | undefined {
  const { task } = visit;
  const { standing: stands } = task.view;
  const where = stands?.step ? `The task is at \`${stands.step}\`.` : undefined;
  const standing = stands ? paragraphs(where, explanation(task.state, stands)) : "Legion has not looked at it yet.";
  const known = commandNamed(visit, command.name);
  if (task.state !== "open" && !known?.evenIf?.includes(task.state))
    return paragraphs("This task has ended.", standing);
  return known?.answer?.(command, { task, ledger, standing });
}
