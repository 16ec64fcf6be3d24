import { isRefusal } from "../github/errors.ts";
import { entries } from "../pipeline/ledger.ts";
import { loadLedger } from "../store/ledger.ts";
import { loadRuns } from "../store/runs.ts";
import { latestTask } from "../store/tasks.ts";
import { type Pass, threadOf, updateTask } from "./pass.ts";
import { showStatus } from "./show.ts";

/**
 * After a former holder has come back, undoes what its last request may have done by landing late. Only comments need
 * this: a second job cannot claim its work, and GitHub refuses a second pull request, push or merge.
 */
export async function collapseDuplicates(pass: Pass): Promise<void> {
  const { lease, task } = pass;
  if (task.doubts === 0) return;
  try {
    await removeSecondComments(pass);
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

/** Forgetting the status comment has it found, rewritten, and left as the only one. */
async function restoreStatus(pass: Pass): Promise<void> {
  const { id, state, view } = pass.task;
  await updateTask(pass, { view: { status: undefined } });
  if (state === "open" || !view.standing) return;
  // The thread's status is the newest task's to show.
  if ((await latestTask(pass.db, pass.task))?.id !== id) return;
  await showStatus(pass, { state, standing: view.standing, runs: await loadRuns(pass.db, id) });
}
