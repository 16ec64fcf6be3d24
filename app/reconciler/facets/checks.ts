import { readCheckFailure, readChecks } from "../../github/checks.ts";
import { compare } from "../../github/commits.ts";
import { readQueueEntry } from "../../github/merge-queue.ts";
import type { CheckFacets } from "../../pipeline/checks/types.ts";
import { mediationFaults, readConflictSides } from "../merging/conflict.ts";
import type { World } from "../observe.ts";
import type { Pass } from "../pass.ts";
import type { Readers } from "./readers.ts";

export function checkReaders(pass: Pass, { repo, pull, afresh, head = repo.sha }: World): Readers<CheckFacets> {
  const { api } = pass;
  return {
    checks: (sha = head) => readChecks(api, sha),
    checkFailure: (id) => readCheckFailure(api, id),
    rules: () => pass.defaultBranches.rules(api, repo.defaultBranch, { afresh }),
    touchedPaths: () => compare(api, repo.sha, head),
    queueEntry: (request) => readQueueEntry(api, { number: pull?.number ?? 0, base: repo.defaultBranch, request }),
    conflictSides: () => readConflictSides(pass, { head, base: repo.sha }),
    mediationFaults: (run) => mediationFaults(pass, run),
  };
}
