import { recorded } from "../../engine/ledger.ts";
import type { Snapshot } from "../../engine/snapshot.ts";
import { parseCommand } from "../../runtime/commands/parse.ts";
import { commandKey } from "../../runtime/commands/receive.ts";
import { OBJECTIONS } from "../../runtime/commands/usage.ts";
import { listReviewCommands, receiveReviewCommand } from "../../runtime/inbox/reviews.ts";
import type { Visit } from "../../runtime/visit/context.ts";
import { asSeen, withGoal } from "../../runtime/visit/observe.ts";
import { isRead } from "../../store/inbox.ts";
import { cancelIfHandedOver } from "../../trackers/linear/inbox/act.ts";
import { receivePrompt } from "../../trackers/linear/inbox/sessions.ts";
import { commandFor } from "../../trackers/linear/inbox/words.ts";

/**
 * A last look before a merge, at what the threads' comments do not show: objections in reviews and in agent sessions,
 * which enter the ledger, and a Linear ticket's own changes. Returns false if the ticket is not as it was judged.
 */
export async function lookBeforeMerging(visit: Visit, { issue, ledger }: Snapshot): Promise<boolean> {
  await takeReviews(visit, ledger);
  if (visit.task.service !== "linear") return true;
  await takePrompts(visit, ledger);
  await cancelIfHandedOver(visit, visit.task);
  const now = await visit.tracker.read();
  if (!now?.open || now.delegated !== issue.delegated) return false;
  return (
    asSeen(withGoal(now, ledger)).revision === issue.revision &&
    issue.labels.every((label) => now.labels.includes(label))
  );
}

async function takeReviews(visit: Visit, ledger: Snapshot["ledger"]): Promise<void> {
  const { api, task } = visit;
  const number = task.pull_number ?? 0;
  const origin = { api, service: "github", repo_id: task.repo_id, issue_ref: String(number), onPull: true } as const;
  for (const comment of await listReviewCommands(api, number)) {
    if (recorded(ledger, commandKey("github", comment)) || (await isRead(visit.db, `comment:github:${comment.id}`)))
      continue;
    if (OBJECTIONS.includes(parseCommand(comment.body)?.name ?? "")) await receiveReviewCommand(visit, origin, comment);
  }
}

async function takePrompts(visit: Visit, ledger: Snapshot["ledger"]): Promise<void> {
  const { db, linear, task } = visit;
  const sessions = await db.selectFrom("linear_sessions").select("id").where("issue_id", "=", task.issue_ref).execute();
  if (!linear?.agent || sessions.length === 0) return;
  for (const prompt of await linear.agent.prompts({
    since: task.created_at,
    sessionIds: sessions.map(({ id }) => id),
  })) {
    if (recorded(ledger, commandKey("linear", prompt.comment)) || (await isRead(visit.db, `prompt:${prompt.id}`)))
      continue;
    const command = commandFor(prompt.comment.body, "approval");
    if (prompt.stop) await receivePrompt(visit, task.issue_ref, prompt);
    else if (command && OBJECTIONS.includes(command.name)) {
      // The task has left the question behind, so the words are taken as they were meant when it was open.
      const comment = { ...prompt.comment, body: `/legion ${command.name} ${command.argument}` };
      await receivePrompt(visit, task.issue_ref, { ...prompt, comment });
    }
  }
}
