import { randomUUID } from "node:crypto";
import { z } from "zod";
import { messageOf } from "../../../errors.ts";
import { ok, type Reply } from "../replies.ts";
import type { AsyncMerge } from "../state.ts";
import type { PullAct } from "./lifecycle.ts";
import { MergeRequest, merge } from "./merge.ts";
import { enqueue } from "./queue.ts";
import { rulesOn } from "./rules.ts";

export const AsyncMergeRequest = MergeRequest.extend({
  merge_action: z.enum(["default", "direct_merge", "merge_queue"]).default("default"),
});
type AsyncMergeRequest = z.infer<typeof AsyncMergeRequest>;

const failed = (message: string): AsyncMerge => ({ status: "failed", details: { message } });
const merged = (sha: string): AsyncMerge => ({ status: "merged", details: { message: "Merged.", sha } });
const ENQUEUED: AsyncMerge = { status: "enqueued", details: { message: "In the merge queue." } };

function carryOut(act: PullAct, request: AsyncMergeRequest): AsyncMerge {
  const { repo, pull } = act;
  if (request.sha !== undefined && request.sha !== pull.head.sha) return failed("Head branch was modified.");
  const hasQueue = rulesOn(repo, pull.base.ref, "merge_queue").length > 0;
  if (request.merge_action === "merge_queue" || (request.merge_action === "default" && hasQueue)) {
    const refusal = enqueue(act);
    return refusal ? failed(refusal) : ENQUEUED;
  }
  try {
    return merged(merge(act, request));
  } catch (error) {
    return failed(messageOf(error));
  }
}

/** As on GitHub, the answer proves nothing: what the rules made of the request is told only to who asks for it. */
export function mergeAsync(act: PullAct, request: AsyncMergeRequest): Reply {
  const { pull } = act;
  if (pull.merge) return ok(merged(pull.merge.sha));
  if (pull.issue.state !== "open" || pull.draft) return { status: 400, body: failed("Pull request is not mergeable.") };
  if (pull.queued) return ok(ENQUEUED);
  const uuid = randomUUID();
  const { merge_method, merge_action, sha: expected_head_sha = pull.head.sha } = request;
  pull.asyncMerges = { ...pull.asyncMerges, [uuid]: carryOut(act, request) };
  const details = { message: "Merge request accepted.", uuid, merge_method, merge_action, expected_head_sha };
  return { status: 202, body: { status: "pending", details } };
}
