import { parseCommand } from "../../commands/parse.ts";
import { commandKey } from "../../commands/receive.ts";
import { OBJECTIONS } from "../../commands/table.ts";
import { cancelIfHandedOver } from "../../inbox/linear/handover.ts";
import { receivePrompt } from "../../inbox/linear/sessions.ts";
import { commandFor } from "../../inbox/linear/words.ts";
import { listReviewCommands, receiveReviewCommand } from "../../inbox/reviews.ts";
import { recorded } from "../../pipeline/ledger.ts";
import type { Snapshot } from "../../pipeline/snapshot.ts";
import { asSeen, withGoal } from "../observe.ts";
import type { Pass } from "../pass.ts";

/**
 * A last look before a merge, at what the threads' comments do not show: objections in reviews and in agent sessions,
 * which enter the ledger, and a Linear ticket's own changes. Returns false if the ticket is not as it was judged.
 */
export async function lookBeforeMerging(pass: Pass, { issue, ledger }: Snapshot): Promise<boolean> {
  await takeReviews(pass, ledger);
  if (pass.task.service !== "linear") return true;
  await takePrompts(pass, ledger);
  await cancelIfHandedOver(pass, pass.task);
  const now = await pass.tracker.read();
  if (!now?.open || now.delegated !== issue.delegated) return false;
  return (
    asSeen(withGoal(now, ledger)).revision === issue.revision &&
    issue.labels.every((label) => now.labels.includes(label))
  );
}

async function takeReviews(pass: Pass, ledger: Snapshot["ledger"]): Promise<void> {
  const { api, task } = pass;
  const number = task.pull_number ?? 0;
  const venue = { api, service: "github", repo_id: task.repo_id, issue_ref: String(number), onPull: true } as const;
  for (const comment of await listReviewCommands(api, number)) {
    if (recorded(ledger, commandKey("github", comment)) || (await isRead(pass, `comment:github:${comment.id}`)))
      continue;
    if (OBJECTIONS.includes(parseCommand(comment.body)?.name ?? "")) await receiveReviewCommand(pass, venue, comment);
  }
}

async function takePrompts(pass: Pass, ledger: Snapshot["ledger"]): Promise<void> {
  const { db, linear, task } = pass;
  const sessions = await db.selectFrom("linear_sessions").select("id").where("issue_id", "=", task.issue_ref).execute();
  if (!linear?.agent || sessions.length === 0) return;
  for (const prompt of await linear.agent.prompts({
    since: task.created_at,
    sessionIds: sessions.map(({ id }) => id),
  })) {
    if (recorded(ledger, commandKey("linear", prompt.comment)) || (await isRead(pass, `prompt:${prompt.id}`))) continue;
    const command = commandFor(prompt.comment.body, "approval");
    if (prompt.stop) await receivePrompt(pass, task.issue_ref, prompt);
    else if (command && OBJECTIONS.includes(command.name)) {
      // The task has left the question behind, so the words are taken as they were meant when it was open.
      const comment = { ...prompt.comment, body: `/legion ${command.name} ${command.argument}` };
      await receivePrompt(pass, task.issue_ref, { ...prompt, comment });
    }
  }
}

export async function isRead({ db }: Pass, letterId: string): Promise<boolean> {
  const letter = await db.selectFrom("inbox").select("due_at").where("id", "=", letterId).executeTakeFirst();
  return letter?.due_at === null;
}
