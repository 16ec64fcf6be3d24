import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import { branchTip } from "../../github/repository.ts";
import { readChecks } from "../checks/github.ts";
import { meets, newestAttempts, type Requirement } from "../checks/required.ts";
import type { Results } from "./blame.ts";

const MOST_COMMITS = 20;

async function commitAt({ octokit, repo }: RepoApi, commit_sha: string) {
  const { tree, parents } = (await octokit.rest.git.getCommit({ ...repo, commit_sha })).data;
  return { tree: tree.sha, parent: parents[0]?.sha };
}

/** The base's tip just before a merge. A rebase has put several commits on it. */
export async function tipBefore(api: RepoApi, { pull, commit }: { pull: number; commit: string }): Promise<string> {
  for (let sha = commit; ; ) {
    const { parent: commit_sha } = await commitAt(api, sha);
    if (!commit_sha) return sha;
    const { data } = await api.octokit.rest.repos.listPullRequestsAssociatedWithCommit({ ...api.repo, commit_sha });
    if (!data.some(({ number }) => number === pull)) return commit_sha;
    sha = commit_sha;
  }
}

/** Goes back along the base's own line, as the commits of a merged branch have their pull request's checks. */
export async function resultsBack(
  api: RepoApi,
  given: { from: string; required: Requirement[]; before?: string; isEnough?(results: Results[]): boolean },
): Promise<Results[]> {
  const results: Results[] = [];
  let sha: string | undefined = given.from;
  while (sha && sha !== given.before && results.length < MOST_COMMITS && !given.isEnough?.(results)) {
    const all = newestAttempts(await readChecks(api, sha));
    results.push({ sha, checks: all.filter((check) => given.required.some((one) => meets(one, check))) });
    sha = (await commitAt(api, sha)).parent;
  }
  return results;
}

/**
 * Points the branch at one commit that undoes the merge: on the base's tip, or on the merge itself if they conflict.
 * Undefined if the base holds nothing of it any more. Safe to repeat.
 */
export async function writeRevert(
  api: RepoApi,
  given: { branch: string; tip: string; pull: number; commit: string; message: string },
): Promise<string | undefined> {
  const { branch, tip, commit, message } = given;
  const { git, repos } = api.octokit.rest;
  const ref = `heads/${branch}`;
  const write = async (tree: string, parent: string, text = message) =>
    (await git.createCommit({ ...api.repo, message: text, tree, parents: [parent] })).data.sha;
  const { tree: before } = await commitAt(api, await tipBefore(api, given));
  const onMerge = await write(before, commit);

  if (await branchTip(api, branch)) await git.updateRef({ ...api.repo, ref, sha: tip, force: true });
  else await git.createRef({ ...api.repo, ref: `refs/${ref}`, sha: tip });
  // The two have the merge as their common ancestor, so merging them does what `git revert` would.
  const request = { ...api.repo, base: branch, head: onMerge, commit_message: "Prepare a revert [skip ci]" };
  const tree = (await unless([409], repos.merge(request)))?.data.commit.tree.sha;
  if (tree === (await commitAt(api, tip)).tree) {
    await git.deleteRef({ ...api.repo, ref });
    return undefined;
  }
  const sha = tree ? await write(tree, tip) : onMerge;
  await git.updateRef({ ...api.repo, ref, sha, force: true });
  return sha;
}
