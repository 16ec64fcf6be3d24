import { Config } from "../../config/schema.ts";
import { readMerge } from "../../github/pulls.ts";
import { standingRequest } from "../../pipeline/merging/ready.ts";
import { type BaseCheck, receiptOf } from "../../pipeline/merging/receipt.ts";
import { stagesOf } from "../../pipeline/stages.ts";
import { mismatchComment, receiptComment } from "../../reports/receipt.ts";
import type { Outcome } from "../advance.ts";
import { journal } from "../journal.ts";
import { perform } from "../outbox.ts";
import type { Pass } from "../pass.ts";

/** Verifies what landed, and leaves the receipt. It reads the steps as they stood before the merge. */
export async function afterMerge(pass: Pass, { snapshot, config = Config.parse({}) }: Outcome): Promise<void> {
  const { pull, ledger } = snapshot;
  const { verify_base, receipt: wanted } = config.merge;
  if (!pull || !pass.task.branch || !(verify_base || wanted)) return;
  const basis = { snapshot, config };
  const { treeIsHeads, ...merge } = await readMerge(pass.api, pull.number);
  const queued = standingRequest(ledger, pull.head) !== undefined;
  const judged: BaseCheck = treeIsHeads ? "as-checked" : queued ? "merge-queue" : "moved";
  const base = verify_base && treeIsHeads !== undefined ? judged : "unverified";

  if (base === "moved" && merge.by === pass.api.legion) {
    const body = mismatchComment({ pull, commit: merge.commit });
    await journal(pass, [{ step: "merge", kind: "escalate", reason: body }]);
    await perform(pass, { kind: "comment", key: "base-moved", thread: "issue", body }, basis);
  }
  if (!wanted) return;
  const merging = stagesOf(config).find(({ step }) => step.last)?.name;
  const steps = (pass.task.view.steps ?? []).filter(({ name }) => name !== merging);
  const body = receiptComment(receiptOf({ snapshot, pull, steps, merge: { ...merge, base } }));
  await perform(pass, { kind: "comment", key: "receipt", thread: "pull", body }, basis);
}
