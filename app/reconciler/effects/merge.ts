import { SECOND } from "../../clock.ts";
import { parseCommand } from "../../commands/parse.ts";
import { commandKey, receiveComment } from "../../commands/receive.ts";
import { OBJECTIONS } from "../../commands/table.ts";
import { messageOf, UserError } from "../../errors.ts";
import { statusOf } from "../../github/errors.ts";
import { readPull } from "../../github/pulls.ts";
import { branchTip } from "../../github/repository.ts";
import { recorded } from "../../pipeline/ledger.ts";
import type { Snapshot } from "../../pipeline/snapshot.ts";
import { switchesFor } from "../../scheduler/switches.ts";
import { loadLedger } from "../../store/ledger.ts";
import { isRead, lookBeforeMerging } from "../merging/last-look.ts";
import { type Pass, threadOf } from "../pass.ts";
import type { Handler } from "./handler.ts";

/** GitHub also answers 405 for passing reasons, so it takes this many failures in a row to be believed. */
const REFUSED_AFTER = 8;

/** Needs no `find`: it names its sha, and a merged pull request is seen before any step is asked again. */
export const merge: Handler<"merge"> = {
  movesBranch: true,

  async send(pass, { sha, method, title, message }, { snapshot }) {
    const { api, task } = pass;
    if (!(await stillStands(pass, snapshot))) {
      await pass.wake([task.id]);
      return undefined;
    }
    const text = method === "rebase" ? {} : { commit_title: title, commit_message: message };
    try {
      await api.octokit.rest.pulls.merge({
        ...api.repo,
        pull_number: task.pull_number ?? 0,
        sha,
        merge_method: method,
        ...text,
      });
    } catch (error) {
      if (statusOf(error) === 405 && task.failures >= REFUSED_AFTER) throw new UserError(messageOf(error));
      // 409: the head moved, and the gates will judge the new one.
      if (statusOf(error) !== 409) throw error;
    }
    return undefined;
  },
};

/** The merge call pins the head and nothing else, so the rest is read once more, as late as possible. */
export async function stillStands(pass: Pass, snapshot: Snapshot): Promise<boolean> {
  const { repo, ledger } = snapshot;
  const { api, db, task } = pass;
  await takeMissedCommands(pass, ledger);
  if (!(await lookBeforeMerging(pass, snapshot))) return false;
  const [base, pull] = await Promise.all([branchTip(api, repo.defaultBranch), readPull(api, task.pull_number ?? 0)]);
  const unchanged =
    (await loadLedger(db, task.id)).length === ledger.length && (await switchesFor(db, task)).length === 0;
  const sameWords = pull.title === snapshot.pull?.title && pull.body === snapshot.pull.body;
  return unchanged && sameWords && base === repo.sha && pull.base === repo.defaultBranch && !pull.draft;
}

/** A `/legion reject` whose webhook was lost, or is still on its way, must not lose to the merge. */
async function takeMissedCommands(pass: Pass, ledger: Snapshot["ledger"]): Promise<void> {
  const { api, task } = pass;
  for (const name of ["issue", "pull"] as const) {
    const thread = threadOf(pass, name);
    const issue_ref = name === "pull" ? String(task.pull_number) : task.issue_ref;
    const venue = { api, repo_id: task.repo_id, service: thread.service, issue_ref, onPull: name === "pull" };
    for (const comment of await thread.comments()) {
      const earlier = comment.createdAt < task.created_at - SECOND;
      if (earlier || comment.edited || comment.byLegion || recorded(ledger, commandKey(thread.service, comment)))
        continue;
      if (!OBJECTIONS.includes(parseCommand(comment.body)?.name ?? "")) continue;
      if (!(await isRead(pass, `comment:${thread.service}:${comment.id}`))) await receiveComment(pass, venue, comment);
    }
  }
}
