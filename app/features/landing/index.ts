import type { Effect } from "../../engine/effects.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Readers } from "../../runtime/visit/context.ts";
import { mediationFaults, readConflictSides } from "./conflict.ts";
import { LANDING_HANDLERS } from "./effects.ts";
import { resolveConflict } from "./mediator.ts";
import { readQueueEntry } from "./merge-queue.ts";
import { readinessAtRest, standingRequest } from "./ready.ts";
import { receiptOf } from "./receipt.ts";
import { mismatchComment, receiptComment } from "./receipt-wording.ts";
import { mergeStep } from "./step.ts";
import { type BaseCheck, type LandingFacets, MERGE_KEYS } from "./types.ts";

/** The head held its base when it was checked, so by any method the merge has the head's tree unless the base moved. */
async function readMerge({ octokit, repo, legion }: RepoApi, pull_number: number) {
  const { data } = await octokit.rest.pulls.get({ ...repo, pull_number });
  const commit = data.merge_commit_sha ?? "";
  const treeOf = async (commit_sha: string) =>
    commit_sha && (await unless([404], octokit.rest.git.getCommit({ ...repo, commit_sha })))?.data.tree.sha;
  const [landed, checked] = await Promise.all([treeOf(commit), treeOf(data.head.sha)]);
  return {
    commit,
    by: data.merged_by?.login ?? "",
    byLegion: data.merged_by?.login === legion,
    at: data.merged_at ?? "",
    treeIsHeads: landed && checked ? landed === checked : undefined,
  };
}

/** Verifies what landed, and leaves the receipt. It goes by the steps as they stood before the merge. */
function afterMerge(context: TaskContext): Effect[] {
  const { pull, ledger, config, stages, task } = context;
  const { verify_base, receipt: wanted } = config.merge;
  if (!pull || !task.branch || !(verify_base || wanted)) return [];
  const { treeIsHeads, byLegion, ...merge } = context.see("merged");
  const judged: BaseCheck = treeIsHeads ? "as-checked" : standingRequest(ledger, pull.head) ? "merge-queue" : "moved";
  const base = verify_base && treeIsHeads !== undefined ? judged : "unverified";
  const effects: Effect[] = [];
  if (base === "moved" && byLegion) {
    const body = mismatchComment({ pull, commit: merge.commit });
    effects.push(
      { kind: "journal", key: "base-moved:noted", line: { step: mergeStep.name, kind: "escalate", reason: body } },
      { kind: "comment", key: "base-moved", thread: "issue", body },
    );
  }
  if (!wanted) return effects;
  const steps = (task.steps ?? []).filter(({ name }) => name !== stages.find(({ step }) => step.last)?.name);
  const body = receiptComment(receiptOf({ snapshot: context, pull, steps, merge: { ...merge, base } }));
  return [...effects, { kind: "comment", key: "receipt", thread: "pull", body, urgent: true }];
}

/** A task keeps its place while its checks run, and gives way as soon as it needs a worker or a person. */
function placeInQueue({ task, issue }: TaskContext, verdict: Verdict): Effect[] {
  const keepsPlace = verdict.kind === "wait" && "deadline" in verdict && !verdict.deadline.onIssues && !issue.stale;
  return keepsPlace || task.queuePlace === undefined ? [] : [{ kind: "leaveQueue", key: "leave-queue" }];
}

export const landing: Feature = {
  name: "landing",
  steps: [mergeStep],
  config: MERGE_KEYS,
  // A pull request with a conflict gets no CI at all, so judging its head would be for nothing.
  before: (context) => (context.pull && context.step.reads.includes("head") ? resolveConflict(context) : undefined),
  atRest: (task, { steps, verdict }) => [...placeInQueue(task, verdict), ...readinessAtRest(task, steps)],
  atEnd: (task, { state }) => (state === "merged" ? afterMerge(task) : []),
  effects: LANDING_HANDLERS,

  readers(visit, { repo, pull, head = repo.sha }): Readers<LandingFacets> {
    const { api } = visit;
    return {
      queueEntry: (request) => readQueueEntry(api, { number: pull?.number ?? 0, base: repo.defaultBranch, request }),
      conflictSides: () => readConflictSides(visit, { head, base: repo.sha }),
      mediationFaults: (run) => mediationFaults(visit, run),
      merged: () => readMerge(api, pull?.number ?? 0),
    };
  },
};
