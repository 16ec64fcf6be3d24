import { SECOND } from "../../clock.ts";
import { recorded } from "../../engine/ledger.ts";
import type { Snapshot } from "../../engine/snapshot.ts";
import { readPull } from "../../github/pulls.ts";
import { branchTip } from "../../github/repository.ts";
import { parseCommand } from "../../runtime/commands/parse.ts";
import { commandKey, receiveComment } from "../../runtime/commands/receive.ts";
import { commandNamed } from "../../runtime/commands/usage.ts";
import { listReviewCommands, receiveReviewCommand } from "../../runtime/inbox/reviews.ts";
import { trackerService } from "../../runtime/trackers.ts";
import { threadOf, type Visit } from "../../runtime/visit/context.ts";
import { asSeen, withGoal } from "../../runtime/visit/observe.ts";
import { isRead } from "../../store/inbox.ts";
import { loadLedger } from "../../store/ledger.ts";
import { switchesFor } from "../../store/switches.ts";

declare module "../../runtime/feature.ts" {
  interface Feature {
    /** Takes in what people have said, where its webhook has yet to come. A new fact stops the merge. */
    beforeMerge?(visit: Visit): Promise<void>;
  }
}

/**
 * A last look before a merge, at what the threads' comments do not show: objections in reviews and in agent sessions,
 * which enter the ledger, and a ticket's own changes. Returns false if the ticket is not as it was judged.
 */
async function lookBeforeMerging(visit: Visit, { issue, ledger }: Snapshot): Promise<boolean> {
  for (const feature of visit.features) await feature.beforeMerge?.(visit);
  await takeReviews(visit, ledger);
  await trackerService(visit, visit.task.service).lastLook?.(visit, ledger);
  if (visit.task.service === "github") return true;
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
    if (commandNamed(visit, parseCommand(comment.body)?.name)?.objects)
      await receiveReviewCommand(visit, origin, comment);
  }
}

/** The merge call pins the head and nothing else, so the rest is read once more, as late as possible. */
export async function stillStands(visit: Visit, snapshot: Snapshot): Promise<boolean> {
  const { repo, ledger } = snapshot;
  const { api, db, task } = visit;
  await takeMissedCommands(visit, ledger);
  if (!(await lookBeforeMerging(visit, snapshot))) return false;
  const [base, pull] = await Promise.all([branchTip(api, repo.base), readPull(api, task.pull_number ?? 0)]);
  const unchanged =
    (await loadLedger(db, task.id)).length === ledger.length && (await switchesFor(db, task)).length === 0;
  const sameWords = pull.title === snapshot.pull?.title && pull.body === snapshot.pull.body;
  return unchanged && sameWords && base === repo.sha && pull.base === repo.base && !pull.draft;
}

/** A `/legion reject` whose webhook was lost, or is still on its way, must not lose to the merge. */
async function takeMissedCommands(visit: Visit, ledger: Snapshot["ledger"]): Promise<void> {
  const { api, task } = visit;
  for (const name of ["issue", "pull"] as const) {
    const thread = threadOf(visit, name);
    const issue_ref = name === "pull" ? String(task.pull_number) : task.issue_ref;
    const origin = { api, repo_id: task.repo_id, service: thread.service, issue_ref, onPull: name === "pull" };
    for (const comment of await thread.comments()) {
      const earlier = comment.createdAt < task.created_at - SECOND;
      if (earlier || comment.edited || comment.byLegion || recorded(ledger, commandKey(thread.service, comment)))
        continue;
      if (!commandNamed(visit, parseCommand(comment.body)?.name)?.objects) continue;
      if (!(await isRead(visit.db, `comment:${thread.service}:${comment.id}`)))
        await receiveComment(visit, origin, comment);
    }
  }
}
