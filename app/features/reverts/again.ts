import { entries } from "../../engine/ledger.ts";
import { isRefusal } from "../../github/errors.ts";
import { trackerFor } from "../../runtime/trackers.ts";
import type { Handler } from "../../runtime/visit/context.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import { loadTask, startTask } from "../../store/tasks.ts";
import { replyOnce } from "../../trackers/tracker.ts";
import { reopenedComment } from "./wording.ts";

/** Reopens the issue whose work a revert has undone, and starts its next task. Each part is safe to repeat. */
export const startAgain: Handler<"startAgain"> = {
  async send(visit, { undoing, pull, url }) {
    const { api, db, clock, lease } = visit;
    const { by, why, checks, log, commit } = undoing;
    const reverted = { pull, url, commit, by, why, checks, log };
    const task = await loadTask(db, undoing.task);
    const fact = { kind: "reverted", ...reverted } as const;
    await lease.write((trx) => record(trx, { taskId: task.id, key: "reverted", fact, now: clock.now() }));

    const tracker = trackerFor(visit, api, task);
    const unlessRefused = (error: unknown) => {
      if (!isRefusal(error)) throw error;
    };
    await tracker.reopen?.().catch(unlessRefused);
    const isOpen = Boolean((await tracker.read())?.open);
    await replyOnce(tracker, `reply:reverted:${pull}`, reopenedComment(reverted, { isOpen })).catch(unlessRefused);
    if (!isOpen) return { kind: "done" };

    const starts = entries(await loadLedger(db, task.id), "start");
    const { goal } = starts.findLast((start) => start.goal) ?? {};
    const { service, issue_ref, repo_id, view } = task;
    const follows = { task: task.id, at: starts[0]?.follows?.at ?? task.created_at };
    const id = await startTask(db, {
      issue: { service, issue_ref, repo_id },
      trigger: `reverted:${pull}`,
      fact: { kind: "start", trigger: "command", by: starts[0]?.by ?? api.legion, goal, base: view.base, follows },
      facts: { "after-revert": { kind: "afterRevert", ...reverted } },
      now: clock.now(),
    });
    await visit.wake(id ? [id] : []);
    return { kind: "done" };
  },
};
