import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import { readFile } from "../../github/repository.ts";
import { listFiles } from "../../github/trees.ts";
import { mayImport, sharedImport, sharedPath, type Touched } from "./related.ts";
import type { Arrivals } from "./types.ts";

// Reads what has reached a base since a change was tested. Past these bounds, testing again is the cheaper way to know.
const MOST_COMMITS = 100;
const MOST_FILES = 200;

export async function treeOf({ octokit, repo }: RepoApi, commit_sha: string): Promise<string> {
  return (await octokit.rest.git.getCommit({ ...repo, commit_sha })).data.tree.sha;
}

async function comparison({ octokit, repo }: RepoApi, from: string, to: string) {
  return (await octokit.rest.repos.compareCommitsWithBasehead({ ...repo, basehead: `${from}...${to}` })).data;
}

export async function mergeBase(api: RepoApi, one: string, other: string): Promise<string> {
  return (await comparison(api, one, other)).merge_base_commit.sha;
}

export async function readArrivals(api: RepoApi, from: string, to: string): Promise<Arrivals | undefined> {
  const { behind_by, total_commits, commits } = await comparison(api, from, to);
  if (behind_by > 0 || total_commits > MOST_COMMITS) return undefined;
  const arrivals: Arrivals = { others: [], own: [] };
  for (const { sha: commit_sha } of commits) {
    const { data } = await api.octokit.rest.repos.listPullRequestsAssociatedWithCommit({ ...api.repo, commit_sha });
    const own = data.filter(({ merged_at, user }) => merged_at && user?.login === api.legion);
    if (own.length === 0) arrivals.others.push(commit_sha);
    arrivals.own.push(...own.map(({ number, head }) => ({ number, head: head.sha })));
  }
  return arrivals;
}

/** GitHub compares commits only by way of their merge base, and a squashed commit has no history in common with a train. */
export async function changedBetween(api: RepoApi, from: string, to: string) {
  const [before, after] = await Promise.all([from, to].map(async (sha) => listFiles(api, await treeOf(api, sha))));
  const paths = [...new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])];
  return paths.flatMap((path) => {
    const [old, now] = [before?.get(path), after?.get(path)];
    return old?.sha === now?.sha && old?.mode === now?.mode ? [] : { path, mode: now?.mode };
  });
}

type Range = [from: string, to: string];

/** How two ranges of commits are related, if they are. */
export async function readRelation(api: RepoApi, ourRange: Range, theirRange: Range): Promise<string | undefined> {
  const [ours, theirs] = await Promise.all([changedBetween(api, ...ourRange), changedBetween(api, ...theirRange)]);
  if (theirs.length === 0) return undefined;
  if (ours.length + theirs.length > MOST_FILES) return "They change too many files to compare.";
  if ([...ours, ...theirs].some(({ mode }) => mode && !mode.startsWith("100")))
    return "One changes a link or a submodule.";
  const pathsOf = (files: { path: string }[]) => files.map(({ path }) => path);
  const read = async (files: typeof ours, [, ref]: Range) => {
    const touched: Touched[] = [];
    for (const { path, mode } of files)
      touched.push({ path, text: mode && mayImport(path) ? await readFile(api, path, ref) : undefined });
    return touched;
  };
  return (
    sharedPath(pathsOf(ours), pathsOf(theirs)) ??
    sharedImport(await read(ours, ourRange), await read(theirs, theirRange))
  );
}

/** Classic protection is not among the rules, and shows only in the state of a pull request that is behind. */
export async function mustBeUpToDate({ octokit, repo }: RepoApi, pull_number: number): Promise<boolean> {
  const { data } = await octokit.rest.pulls.get({ ...repo, pull_number });
  if (data.mergeable_state === "behind") return true;
  const listing = octokit.paginate(octokit.rest.repos.getBranchRules, {
    ...repo,
    branch: data.base.ref,
    per_page: 100,
  });
  return ((await unless([403, 404], listing)) ?? []).some(
    (rule) => rule.type === "required_status_checks" && rule.parameters?.strict_required_status_checks_policy,
  );
}
