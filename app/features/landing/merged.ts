import type { Effect } from "../../engine/effects.ts";
import { entries } from "../../engine/ledger.ts";
import type { Pull } from "../../engine/snapshot.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import { githubThread } from "../../github/threads.ts";
import { newestAttempts } from "../checks/required.ts";
import { READY_CHECK, standingRequest } from "./ready.ts";
import { type Merge, receiptOf } from "./receipt.ts";
import { mismatchComment, receiptComment } from "./receipt-wording.ts";
import { mergeStep } from "./step.ts";

export async function readMerge({ octokit, repo, legion }: RepoApi, pull_number: number) {
  const { data } = await octokit.rest.pulls.get({ ...repo, pull_number });
  const commit = data.merge_commit_sha ?? "";
  const read = async (commit_sha: string) =>
    commit_sha ? (await unless([404], octokit.rest.git.getCommit({ ...repo, commit_sha })))?.data : undefined;
  const [landed, head] = await Promise.all([read(commit), read(data.head.sha)]);
  return {
    commit,
    by: data.merged_by?.login ?? "",
    byLegion: data.merged_by?.login === legion,
    app: legion.replace(/\[bot\]$/, ""),
    at: data.merged_at ?? "",
    tree: landed?.tree.sha,
    headTree: head?.tree.sha,
    parent: landed?.parents[0]?.sha,
  };
}

export async function hasReceipt(api: RepoApi, number: number): Promise<boolean> {
  const comments = await githubThread(api, number).comments();
  return comments.some(({ byLegion, body }) => byLegion && body.startsWith("<!-- legion:receipt"));
}

/** Whether GitHub shows that Legion cleared this head, and the ledger does not: the store is from a backup. */
function isForgotten({ ledger, see }: TaskContext, { head }: Pull): boolean {
  if (standingRequest(ledger, head) || entries(ledger, "merging").some(({ sha }) => sha === head)) return false;
  const { byLegion, app } = see("merged");
  if (byLegion) return true;
  if (entries(ledger, "readiness").some(({ sha }) => sha === head)) return false;
  const own = see("checks", head).filter(({ name, by }) => name === READY_CHECK && by.app === app);
  return newestAttempts(own).some(({ conclusion }) => conclusion === "success");
}

/** By any method, a merge has the tree of what was tested unless the base moved. */
function judgeMerge(context: TaskContext, pull: Pull): Pick<Merge, "base" | "train" | "landed_past"> {
  const { ledger, config, see } = context;
  const { commit, tree, headTree, parent } = see("merged");
  if (tree && tree === headTree && config.merge.verify_base) return { base: "as-checked" };
  const cleared = entries(ledger, "cleared").findLast(({ head }) => head === pull.head);
  const stated = { train: cleared?.train, landed_past: cleared?.past };
  if (!config.merge.verify_base || !tree || !headTree) return { base: "unverified", ...stated };
  if (standingRequest(ledger, pull.head)) return { base: "merge-queue" };
  if (cleared?.tree === tree) return { base: "train", ...stated };
  // A rebase puts the pull request's own commits between the two.
  const isOnto = (onto: string) =>
    parent === onto || see("changedBetween", onto, commit).every((path) => see("pathsOfPull", onto).includes(path));
  return { base: cleared?.past && isOnto(cleared.onto) ? "past-unrelated" : "moved", ...stated };
}

/** Verifies what landed, and leaves the receipt. It goes by the steps as they stood before the merge. */
export function afterMerge(context: TaskContext): Effect[] {
  const { pull, config, stages, task } = context;
  const { verify_base, receipt: wanted } = config.merge;
  if (!pull || !task.branch || !(verify_base || wanted)) return [];
  const { commit, by, at, byLegion } = context.see("merged");
  const forgotten = isForgotten(context, pull);
  if (forgotten && context.see("hasReceipt")) return [];
  const merge: Merge = { commit, by, at, ...judgeMerge(context, pull) };
  // What it was tested with may be among the things forgotten.
  if (forgotten && merge.base === "moved") merge.base = "unverified";
  const effects: Effect[] = [];
  if (merge.base === "moved" && byLegion) {
    const body = mismatchComment({ pull, commit: merge.commit });
    effects.push(
      { kind: "journal", key: "base-moved:noted", line: { step: mergeStep.name, kind: "escalate", reason: body } },
      { kind: "comment", key: "base-moved", thread: "issue", body },
    );
  }
  if (!wanted || context.see("hasReceipt")) return effects;
  const steps = (task.steps ?? []).filter(({ name }) => name !== stages.find(({ step }) => step.last)?.name);
  // Without the check, a clearance that a restore has lost leaves no trace.
  const isSure = config.checks.ready_check;
  const body = receiptComment(receiptOf({ snapshot: context, pull, steps, merge, forgotten }), { isSure });
  return [...effects, { kind: "comment", key: "receipt", thread: "pull", body, urgent: true }];
}
