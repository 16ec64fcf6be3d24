import { isRefusal, unless } from "../github/errors.ts";
import { marker } from "../github/marker.ts";
import { listReviewComments, listReviews } from "../github/reviews.ts";
import { entries } from "../pipeline/ledger.ts";
import { loadLedger } from "../store/ledger.ts";
import { loadRuns } from "../store/runs.ts";
import { latestTask } from "../store/tasks.ts";
import { type Pass, threadOf, updateTask } from "./pass.ts";
import { showStatus } from "./show.ts";

/**
 * After a former holder has come back, undoes what its last request may have done by landing late. A second
 * job cannot claim its work, and GitHub refuses a second pull request, push or merge.
 */
export async function collapseDuplicates(pass: Pass): Promise<void> {
  const { lease, task } = pass;
  if (task.doubts === 0) return;
  try {
    await removeSecondComments(pass);
    await emptySecondReviews(pass);
    await restoreStatus(pass);
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  await lease.write((trx) =>
    trx
      .updateTable("tasks")
      .set((row) => ({ doubts: row("doubts", "-", task.doubts) }))
      .where("id", "=", task.id)
      .execute(),
  );
}

/** The one in the ledger stays, since answers and approvals are ordered against it. */
async function removeSecondComments(pass: Pass): Promise<void> {
  for (const posted of entries(await loadLedger(pass.db, pass.task.id), "posted")) {
    const thread = threadOf(pass, posted.thread);
    const copies = await thread.find(`${posted.key}:${pass.task.attempt}`);
    const kept = copies.find(({ position }) => position === posted.position) ?? copies[0];
    for (const copy of copies) if (copy !== kept) await thread.remove(copy.id);
  }
}

/** GitHub cannot delete a review, so a copy loses its comments and its text. */
async function emptySecondReviews({ db, api, task: { id, pull_number } }: Pass): Promise<void> {
  if (!pull_number) return;
  const { pulls } = api.octokit.rest;
  const own = (await listReviews(api, pull_number)).filter(({ user }) => user?.login === api.legion);
  for (const { key, url } of entries(await loadLedger(db, id), "done")) {
    const copies = own.filter(({ body }) => body.startsWith(marker(key)));
    const kept = copies.find(({ html_url }) => html_url === url) ?? copies[0];
    for (const copy of copies.filter((other) => other !== kept)) {
      const review_id = Number(copy.id);
      for (const comment of await listReviewComments(api, pull_number)) {
        if (Number(comment.pull_request_review_id) !== review_id) continue;
        await unless([404], pulls.deleteReviewComment({ ...api.repo, comment_id: Number(comment.id) }));
      }
      await pulls.updateReview({ ...api.repo, pull_number, review_id, body: `A repeat of ${kept?.html_url}.` });
    }
  }
}

/** Forgetting the status comment has it found, rewritten, and left as the only one. */
async function restoreStatus(pass: Pass): Promise<void> {
  const { id, state, view } = pass.task;
  await updateTask(pass, { view: { status: undefined } });
  if (state === "open" || !view.standing) return;
  // The thread's status is the newest task's to show.
  if ((await latestTask(pass.db, pass.task))?.id !== id) return;
  await showStatus(pass, { state, standing: view.standing, runs: await loadRuns(pass.db, id) });
}
