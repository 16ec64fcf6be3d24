import type { Effect } from "../../engine/effects.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { compare } from "../../github/commits.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Readers } from "../../runtime/visit/context.ts";
import { changedBetween, mergeBase, mustBeUpToDate, readArrivals, readRelation, treeOf } from "./arrivals.ts";
import { mediationFaults, readConflictSides } from "./conflict.ts";
import { LANDING_HANDLERS } from "./effects.ts";
import { resolveConflict } from "./mediator.ts";
import { readQueueEntry } from "./merge-queue.ts";
import { afterMerge, hasReceipt, readMerge } from "./merged.ts";
import { loadStates, readQueue } from "./queue-state.ts";
import { readinessAtRest } from "./ready.ts";
import { mergeStep } from "./step.ts";
import { followTrain, removeSecondNotes } from "./train-effects.ts";
import { type LandingFacets, MERGE_KEYS } from "./types.ts";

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
  fromStore: ["queue"],
  afterVisit: followTrain,
  repair: removeSecondNotes,

  async onSignal({ db, wake }, signal) {
    if (signal.kind !== "checked") return false;
    for (const { train } of await loadStates(db, signal.repo.id))
      if (train && "sha" in train && train.sha === signal.sha)
        await wake(train.cars.slice(0, 1).map(({ task }) => task));
    return false;
  },

  readers(visit, { repo, pull, head = repo.sha }): Readers<LandingFacets> {
    const { api } = visit;
    return {
      queueEntry: (request) => readQueueEntry(api, { number: pull?.number ?? 0, base: repo.base, request }),
      conflictSides: () => readConflictSides(visit, { head, base: repo.sha }),
      mediationFaults: (run) => mediationFaults(visit, run),
      queue: () => readQueue(visit),
      mustBeUpToDate: () => mustBeUpToDate(api, pull?.number ?? 0),
      treeOf: (commit) => treeOf(api, commit),
      mergeBase: () => mergeBase(api, repo.sha, head),
      arrivals: (from, to) => readArrivals(api, from, to),
      relation: (ourFrom, ourTo, ...theirs) => readRelation(api, [ourFrom, ourTo], theirs),
      changedBetween: async (from, to) => (await changedBetween(api, from, to)).map(({ path }) => path),
      pathsOfPull: async (base) => (await compare(api, base, head)).paths,
      hasReceipt: () => hasReceipt(api, pull?.number ?? 0),
      merged: () => readMerge(api, pull?.number ?? 0),
    };
  },
};
