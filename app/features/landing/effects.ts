import { SECOND } from "../../clock.ts";
import { epochOf, recorded } from "../../engine/ledger.ts";
import type { Snapshot } from "../../engine/snapshot.ts";
import { messageOf, UserError } from "../../errors.ts";
import { statusOf } from "../../github/errors.ts";
import { readPull } from "../../github/pulls.ts";
import { branchTip } from "../../github/repository.ts";
import { parseCommand } from "../../runtime/commands/parse.ts";
import { commandKey, receiveComment } from "../../runtime/commands/receive.ts";
import { OBJECTIONS } from "../../runtime/commands/usage.ts";
import { type Handler, type Handlers, threadOf, type Visit } from "../../runtime/visit/context.ts";
import { giveWay } from "../../runtime/visit/runs.ts";
import { isRead } from "../../store/inbox.ts";
import { loadLedger } from "../../store/ledger.ts";
import { switchesFor } from "../../store/switches.ts";
import { lookBeforeMerging } from "./last-look.ts";
import { leaveGitHubQueue, readQueueEntry, requestQueue } from "./merge-queue.ts";
import { standingRequest } from "./ready.ts";

/** GitHub also answers 405 for passing reasons, so it takes this many failures in a row to be believed. */
const REFUSED_AFTER = 8;

/** Needs no `find`: it names its sha, and a merged pull request is seen before any step is asked again. */
export const merge: Handler<"merge"> = {
  movesBranch: true,

  async send(visit, { sha, method, title, message }, { snapshot }) {
    const { api, task } = visit;
    if (!(await stillStands(visit, snapshot))) {
      await visit.wake([task.id]);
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
export async function stillStands(visit: Visit, snapshot: Snapshot): Promise<boolean> {
  const { repo, ledger } = snapshot;
  const { api, db, task } = visit;
  await takeMissedCommands(visit, ledger);
  if (!(await lookBeforeMerging(visit, snapshot))) return false;
  const [base, pull] = await Promise.all([branchTip(api, repo.defaultBranch), readPull(api, task.pull_number ?? 0)]);
  const unchanged =
    (await loadLedger(db, task.id)).length === ledger.length && (await switchesFor(db, task)).length === 0;
  const sameWords = pull.title === snapshot.pull?.title && pull.body === snapshot.pull.body;
  return unchanged && sameWords && base === repo.sha && pull.base === repo.defaultBranch && !pull.draft;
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
      if (!OBJECTIONS.includes(parseCommand(comment.body)?.name ?? "")) continue;
      if (!(await isRead(visit.db, `comment:${thread.service}:${comment.id}`)))
        await receiveComment(visit, origin, comment);
    }
  }
}

export const QUEUE_HANDLERS: Handlers<"giveWay" | "enqueue" | "dequeue"> = {
  giveWay: {
    async send(visit, { why }) {
      await giveWay(visit);
      return { kind: "gaveWay", why };
    },
  },

  enqueue: {
    movesBranch: true,

    async send(visit, { sha }, { snapshot }) {
      if (!(await stillStands(visit, snapshot))) {
        await visit.wake([visit.task.id]);
        return undefined;
      }
      const request = await requestQueue(visit.api, { number: visit.task.pull_number ?? 0, sha });
      return { kind: "enqueued", sha, request, epoch: epochOf(snapshot.ledger) };
    },
  },

  dequeue: {
    async send({ api, task }, { sha }, { snapshot }) {
      const number = task.pull_number ?? 0;
      const { request } = standingRequest(snapshot.ledger, sha) ?? {};
      const { state } = await readQueueEntry(api, { number, base: snapshot.repo.defaultBranch, request });
      if (state === "pending") throw new Error("GitHub has yet to put the pull request in its queue.");
      await leaveGitHubQueue(api, number);
      return { kind: "dequeued", sha };
    },
  },
};
