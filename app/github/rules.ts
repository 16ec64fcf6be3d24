import type { BranchRules } from "../pipeline/checks/types.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

/** A private repository on the free plan has no rules, and answers 403. */
export async function readRules({ octokit, repo }: RepoApi, branch: string): Promise<BranchRules> {
  const listing = octokit.paginate(octokit.rest.repos.getBranchRules, { ...repo, branch, per_page: 100 });
  const rules = (await unless([403, 404], listing)) ?? [];
  const forPulls = rules.flatMap((rule) => (rule.type === "pull_request" && rule.parameters ? [rule.parameters] : []));
  const methodLists = forPulls.flatMap((rule) => (rule.allowed_merge_methods ? [rule.allowed_merge_methods] : []));
  return {
    approvals: Math.max(0, ...forPulls.map((rule) => rule.required_approving_review_count ?? 0)),
    codeOwners: forPulls.some((rule) => rule.require_code_owner_review),
    resolvedThreads: forPulls.some((rule) => rule.required_review_thread_resolution),
    linearHistory: rules.some((rule) => rule.type === "required_linear_history"),
    mergeMethods: methodLists[0]?.filter((method) => methodLists.every((list) => list.includes(method))),
  };
}
