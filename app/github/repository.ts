import { decodeText } from "../../action/protocol/text.ts";
import type { BranchRules, MergeMethod, RepoSettings } from "../engine/snapshot.ts";
import type { Person } from "../trackers/tracker.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

export async function readRepoSettings({ octokit, repo }: RepoApi): Promise<RepoSettings> {
  const { data } = await octokit.rest.repos.get(repo);
  const allowed: [MergeMethod, boolean | undefined][] = [
    ["squash", data.allow_squash_merge],
    ["merge", data.allow_merge_commit],
    ["rebase", data.allow_rebase_merge],
  ];
  return {
    defaultBranch: data.default_branch,
    mergeMethods: allowed.flatMap(([name, on]) => (on === false ? [] : name)),
  };
}

export async function branchTip({ octokit, repo }: RepoApi, branch: string): Promise<string | undefined> {
  return (await unless([404], octokit.rest.git.getRef({ ...repo, ref: `heads/${branch}` })))?.data.object.sha;
}

/** Undefined only when there is no such file: any other failure must not be taken for an absent config. */
export async function readFile({ octokit, repo }: RepoApi, path: string, ref: string): Promise<string | undefined> {
  const data = (await unless([404], octokit.rest.repos.getContent({ ...repo, path, ref })))?.data;
  if (!data) return undefined;
  if (Array.isArray(data) || data.type !== "file") throw new Error(`${path} is not a regular file.`);
  // Past 1 MB, GitHub leaves the content out.
  const inline = data.content !== "" || data.size === 0;
  const { content } = inline ? data : (await octokit.rest.git.getBlob({ ...repo, file_sha: data.sha })).data;
  return decodeText(Buffer.from(content, "base64"));
}

export async function listFolder({ octokit, repo }: RepoApi, path: string, ref: string): Promise<string[]> {
  const data = (await unless([404], octokit.rest.repos.getContent({ ...repo, path, ref })))?.data;
  return Array.isArray(data) ? data.map((entry) => entry.path) : [];
}

export async function recentSubjects({ octokit, repo }: RepoApi, sha: string): Promise<string[]> {
  const { data } = await octokit.rest.repos.listCommits({ ...repo, sha, per_page: 30 });
  // A merge commit's subject is GitHub's; the pull request's title is on its third line.
  return data.flatMap(({ commit, parents }) => commit.message.split("\n")[parents.length > 1 ? 2 : 0] || []);
}

export async function canWrite({ octokit, repo }: RepoApi, person: Person | undefined): Promise<boolean> {
  if (!person || person.bot) return false;
  const asked = octokit.rest.repos.getCollaboratorPermissionLevel({ ...repo, username: person.id });
  return ["admin", "write"].includes((await unless([404], asked))?.data.permission ?? "");
}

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
