import type { Pull } from "../engine/snapshot.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

export async function readPull({ octokit, repo }: RepoApi, pull_number: number): Promise<Pull> {
  const { data } = await octokit.rest.pulls.get({ ...repo, pull_number });
  return {
    number: pull_number,
    url: data.html_url,
    title: data.title,
    body: data.body ?? "",
    state: data.merged ? "merged" : data.state,
    draft: data.draft ?? false,
    head: data.head.sha,
    base: data.base.ref,
    mergeable: data.mergeable,
    blocked: data.mergeable_state === "blocked",
  };
}

export async function findPull({ octokit, repo }: RepoApi, branch: string): Promise<number | undefined> {
  const { data } = await octokit.rest.pulls.list({ ...repo, head: `${repo.owner}:${branch}`, state: "open" });
  return data[0]?.number;
}

/** The head held its base when it was checked, so by any method the merge has the head's tree unless the base moved. */
export async function readMerge({ octokit, repo }: RepoApi, pull_number: number) {
  const { data } = await octokit.rest.pulls.get({ ...repo, pull_number });
  const commit = data.merge_commit_sha ?? "";
  const treeOf = async (commit_sha: string) =>
    commit_sha && (await unless([404], octokit.rest.git.getCommit({ ...repo, commit_sha })))?.data.tree.sha;
  const [landed, checked] = await Promise.all([treeOf(commit), treeOf(data.head.sha)]);
  return {
    commit,
    by: data.merged_by?.login ?? "",
    at: data.merged_at ?? "",
    treeIsHeads: landed && checked ? landed === checked : undefined,
  };
}
