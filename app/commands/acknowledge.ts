import { isRefusal } from "../github/errors.ts";
import { uncountedKey } from "../pipeline/approvers.ts";
import { type Entry, entries, recorded } from "../pipeline/ledger.ts";
import { type Pass, recordFact, threadOf, updateTask } from "../reconciler/pass.ts";
import { isOutage } from "../trackers/outage.ts";
import { replyOnce } from "../trackers/replies.ts";
import { replyTo } from "./answer.ts";
import { takenFromReview } from "./receive.ts";

/** Gives each command in this ledger, which the task has acted on, its reaction or its reply. */
export async function acknowledgeCommands(pass: Pass, ledger: Entry[]): Promise<void> {
  for (const command of entries(ledger, "command")) {
    const key = `answered:${command.key}`;
    if (recorded(ledger, key) || recorded(ledger, uncountedKey(command))) continue;
    const thread = threadOf(pass, command.thread);
    const reply = replyTo(command, pass.task, ledger);
    // A review can take no reaction.
    const words = reply ?? (command.reviewedSha === undefined ? undefined : takenFromReview(command.name));
    try {
      if (words) await replyOnce(thread, `reply:${command.commentId}`, words, { type: "response" });
      else await thread.react(command.commentId, "accepted");
    } catch (error) {
      if (isOutage(error)) {
        await updateTask(pass, { view: { behind: true } });
        continue;
      }
      // A locked conversation takes no answer, and must not hold up the task.
      if (!isRefusal(error)) throw error;
    }
    await recordFact(pass, key, { kind: "done" });
  }
}
