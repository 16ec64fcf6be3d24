import { RateLimited } from "../../errors.ts";
import { isRefusal } from "../../github/errors.ts";
import { loadLedger } from "../../store/ledger.ts";
import { settleLateWrites } from "../../store/tasks.ts";
import { recoverOutbox } from "../effects/outbox.ts";
import { updateTask, type Visit } from "../visit/context.ts";
import { correctLateChecks } from "./checks.ts";
import { emptySecondReviews, removeSecondComments, removeSecondReplies } from "./comments.ts";

/**
 * After a former holder has come back, undoes what its last request may have done by landing late. A second
 * job cannot claim its work, GitHub refuses a second pull request, push or merge, and Linear takes each key once.
 */
export async function collapseDuplicates(visit: Visit): Promise<void> {
  const { lease, task } = visit;
  if (task.doubts === 0) return;
  // What the ledger lacks is taken to be late, so it must first hold all that was sent in time.
  await recoverOutbox(visit);
  const ledger = await loadLedger(visit.db, task.id);
  let putOff = false;
  const more = visit.features.flatMap(({ repair }) => repair ?? []);
  // Checks come first, since others merge on their word.
  for (const repair of [
    correctLateChecks,
    ...more,
    removeSecondComments,
    emptySecondReviews,
    removeSecondReplies,
    forgetStatus,
  ]) {
    await repair(visit, ledger).catch((err) => {
      // Tidying up must not hold up the work. The count of late writes stays, and the next visit tries again.
      if (err instanceof RateLimited && task.state === "open") putOff = true;
      else if (isRefusal(err)) visit.log.warn({ err }, "What a late request did could not be undone");
      else throw err;
    });
  }
  if (putOff) return;
  await lease.write((trx) => settleLateWrites(trx, task));
}

/** With these forgotten, the visit finds the status comment, rewrites it, leaves it the only one, and sets the labels. */
function forgetStatus(visit: Visit): Promise<void> {
  return updateTask(visit, { view: { status: undefined, endUnshown: visit.task.state !== "open" || undefined } });
}
