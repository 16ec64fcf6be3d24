import { readCheckFailure, readChecks } from "../../github/checks.ts";
import { readRules } from "../../github/rules.ts";
import type { CheckFacets } from "../../pipeline/checks/types.ts";
import type { World } from "../observe.ts";
import type { Pass } from "../pass.ts";
import type { Readers } from "./readers.ts";

export function checkReaders({ api }: Pass, { repo, head = repo.sha }: World): Readers<CheckFacets> {
  return {
    checks: () => readChecks(api, head),
    checkFailure: (id) => readCheckFailure(api, id),
    rules: () => readRules(api, repo.defaultBranch),
  };
}
