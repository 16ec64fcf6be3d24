import { readCheckFailure, readChecks } from "../../github/checks.ts";
import { compare } from "../../github/commits.ts";
import { readQueueEntry } from "../../github/merge-queue.ts";
import { readWorkflowFiles } from "../../github/workflow-files.ts";
import type { CheckFacets } from "../../pipeline/checks/types.ts";
import { pullJobs } from "../../workflows/jobs.ts";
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
    async pathsBetween(one, other) {
      const sides = await Promise.all([compare(api, one, other), compare(api, other, one)]);
      return { paths: sides.flatMap(({ paths }) => paths), complete: sides.every(({ complete }) => complete) };
    },
    async ciJobs() {
      const repository = `${api.repo.owner}/${api.repo.repo}`;
      const setting = { base: repo.defaultBranch, repository, branch: pass.task.branch ?? undefined };
      return pullJobs(await readWorkflowFiles(api, repo.sha), setting);
    },
    queueEntry: (request) => readQueueEntry(api, { number: pull?.number ?? 0, base: repo.defaultBranch, request }),
    conflictSides: () => readConflictSides(pass, { head, base: repo.sha }),
    mediationFaults: (run) => mediationFaults(pass, run),
  };
}
