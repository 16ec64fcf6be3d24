import type { BranchRules } from "../pipeline/checks/types.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

/** A private repository on the free plan has no rules, and answers 403. */
export async function readRules({ octokit, repo }: RepoApi, branch: string): Promise<BranchRules> {
  const listing = octokit.paginate(octokit.rest.repos.getBranchRules, { ...repo, branch, per_page: 100 });
  const [rules = [], classic] = await Promise.all([
    unless([403, 404], listing),
    // Of classic protection, only the required checks can be read without the Administration permission.
    unless([403, 404], octokit.rest.repos.getBranch({ ...repo, branch })),
  ]);
  const ofRulesets = rules.flatMap((rule) =>
    rule.type === "required_status_checks" ? (rule.parameters?.required_status_checks ?? []) : [],
  );
  const protection = classic?.data.protection?.required_status_checks;
  const ofProtection = protection?.enforcement_level === "off" ? [] : (protection?.checks ?? []);
  const forPulls = rules.flatMap((rule) => (rule.type === "pull_request" && rule.parameters ? [rule.parameters] : []));
  const methodLists = forPulls.flatMap((rule) => (rule.allowed_merge_methods ? [rule.allowed_merge_methods] : []));
  return {
    approvals: Math.max(0, ...forPulls.map((rule) => rule.required_approving_review_count ?? 0)),
    codeOwners: forPulls.some((rule) => rule.require_code_owner_review),
    resolvedThreads: forPulls.some((rule) => rule.required_review_thread_resolution),
    linearHistory: rules.some((rule) => rule.type === "required_linear_history"),
    mergeMethods: methodLists[0]?.filter((method) => methodLists.every((list) => list.includes(method))),
    checks: [
      ...ofRulesets.map(({ context, integration_id }) => ({ name: context, appId: integration_id ?? undefined })),
      // An id of -1 stands for any app.
      ...ofProtection.map(({ context, app_id }) => ({
        name: context,
        appId: app_id && app_id > 0 ? app_id : undefined,
      })),
    ],
    mergeQueue: rules.some((rule) => rule.type === "merge_queue"),
  };
}
