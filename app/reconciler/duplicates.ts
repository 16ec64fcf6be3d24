import { isRefusal } from "../github/errors.ts";
import { NEEDS_APPROVAL, NEEDS_INPUT } from "../pipeline/labels.ts";
import { loadLedger } from "../store/ledger.ts";
import { loadRuns } from "../store/runs.ts";
import { latestTask } from "../store/tasks.ts";
import { correctLateChecks } from "./duplicates/checks.ts";
import { emptySecondReviews, removeSecondComments, removeSecondReplies } from "./duplicates/comments.ts";
import { closeSecondSubIssues } from "./effects/graph.ts";
import { recoverOutbox } from "./outbox.ts";
import { type Pass, updateTask } from "./pass.ts";
import { showStatus } from "./show.ts";

/** Checks come first, since others merge on their word. */
const REPAIRS = [
  correctLateChecks,
  closeSecondSubIssues,
  removeSecondComments,
  emptySecondReviews,
  removeSecondReplies,
  restoreStatus,
];

/**
 * After a former holder has come back, undoes what its last request may have done by landing late. A second
 * job cannot claim its work, GitHub refuses a second pull request, push or merge, and Linear takes each key once.
 */
export async function collapseDuplicates(pass: Pass): Promise<void> {
  const { lease, task } = pass;
  if (task.doubts === 0) return;
  // What the ledger lacks is taken to be late, so it must first hold all that was sent in time.
  await recoverOutbox(pass);
  const ledger = await loadLedger(pass.db, task.id);
  for (const repair of REPAIRS) {
    await repair(pass, ledger).catch((err) => {
      if (!isRefusal(err)) throw err;
      pass.log.warn({ err }, "What a late request did could not be undone");
    });
  }
  await lease.write((trx) =>
    trx
      .updateTable("tasks")
      .set((row) => ({ doubts: row("doubts", "-", task.doubts) }))
      .where("id", "=", task.id)
      .execute(),
  );
}

/** Forgetting the status comment has it found, rewritten, and left as the only one. An open task's visit does that. */
async function restoreStatus(pass: Pass): Promise<void> {
  const { id, state, view } = pass.task;
  await updateTask(pass, { view: { status: undefined } });
  if (state === "open" || !view.standing) return;
  // The issue's status and labels are the newest task's to show.
  if ((await latestTask(pass.db, pass.task))?.id !== id) return;
  await showStatus(pass, { state, standing: view.standing, runs: await loadRuns(pass.db, id) });
  await pass.tracker.setLabels({ add: [], remove: [NEEDS_APPROVAL, NEEDS_INPUT] });
}
