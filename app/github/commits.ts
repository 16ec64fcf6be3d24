import type { ChangedContent } from "../engine/content.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";
import { type Edits, type Uploads, writeTree } from "./trees.ts";

/** A comparison, or a page of a commit, lists no more files than this. */
const LISTED_FILES = 300;

/**
 * The edits are of the last parent: for a merge that is the base, whose workflow files the App may not write itself.
 * Returns undefined if they leave the tree as it is. With no author given, GitHub signs the commit.
 */
export async function createCommit(
  api: RepoApi,
  given: { parents: [string] | [string, string]; edits: Edits; message: string; uploads?: Uploads },
): Promise<string | undefined> {
  const { parents, edits, message, uploads } = given;
  const { git } = api.octokit.rest;
  const from = (await git.getCommit({ ...api.repo, commit_sha: parents[1] ?? parents[0] })).data.tree.sha;
  const tree = await writeTree(api, { from, edits, uploads });
  if (tree === from && parents.length === 1) return undefined;
  return (await git.createCommit({ ...api.repo, message, tree, parents })).data.sha;
}

function pathsOf(files: { filename: string; previous_filename?: string }[] = []) {
  const paths = files.flatMap((file) => [file.filename, file.previous_filename ?? []].flat());
  return { paths, complete: files.length < LISTED_FILES };
}

export async function compare({ octokit, repo }: RepoApi, base: string, head: string) {
  const { data } = await octokit.rest.repos.compareCommitsWithBasehead({ ...repo, basehead: `${base}...${head}` });
  const listed = pathsOf(data.files);
  const sizes = data.files?.flatMap(({ filename, previous_filename, changes }) => [
    { path: filename, lines: changes },
    ...(previous_filename ? [{ path: previous_filename, lines: 0 }] : []),
  ]);
  return { containsBase: data.behind_by === 0, ...listed, sizes: listed.complete ? sizes : undefined };
}

export async function readCommit({ octokit, repo }: RepoApi, ref: string) {
  const { data } = await octokit.rest.repos.getCommit({ ...repo, ref });
  const signedFor =
    data.commit.verification?.verified && data.author && "login" in data.author ? data.author.login : "";
  return { parents: data.parents.map((parent) => parent.sha), signedFor, ...pathsOf(data.files) };
}

/** What `head` changes from its merge base. Undefined if a commit is gone, or there are too many files to list. */
export async function readContent({ octokit, repo }: RepoApi, base: string, head: string) {
  const asked = octokit.rest.repos.compareCommitsWithBasehead({ ...repo, basehead: `${base}...${head}` });
  const data = (await unless([404], asked))?.data;
  if (!data?.files || !pathsOf(data.files).complete) return undefined;
  const files = data.files.map(
    ({ filename: path, previous_filename: previousPath, status, sha, patch, changes }): ChangedContent => {
      // Bytes that are not UTF-8 all read alike in a patch.
      const isWhole = patch?.match(/^[+-]/gm)?.length === changes && !patch?.includes("\uFFFD");
      return {
        path,
        previousPath,
        status,
        blob: status === "removed" ? null : sha,
        patch: isWhole ? patch : undefined,
      };
    },
  );
  return { mergeBase: data.merge_base_commit.sha, files };
}
