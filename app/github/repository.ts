import { decodeText } from "../config/decode-text.ts";
import type { MergeMethod, Repository } from "../pipeline/snapshot.ts";
import type { Person } from "../trackers/tracker.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

export async function readRepoSettings({ octokit, repo }: RepoApi): Promise<Omit<Repository, "sha">> {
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
