import { entries, recorded } from "../pipeline/ledger.ts";
import { loadLedger } from "../store/ledger.ts";
import { postInParts } from "./effects/comment.ts";
import { type Pass, recordFact } from "./pass.ts";

/** Posts the comments that were kept while the tracker was down, oldest first. */
export async function postDeferred(pass: Pass): Promise<void> {
  if (!pass.task.view.behind) return;
  const ledger = await loadLedger(pass.db, pass.task.id);
  for (const { key, mark, body } of entries(ledger, "deferred")) {
    if (recorded(ledger, `late:${key}`)) continue;
    await postInParts(pass.tracker, mark, body);
    await recordFact(pass, `late:${key}`, { kind: "done" });
  }
}
