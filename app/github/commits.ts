import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { FileChange } from "../../action/protocol/messages.ts";
import type { RepoApi } from "./app.ts";

/** A comparison, or a page of a commit, lists no more files than this. */
const LISTED_FILES = 300;

/** Text goes inside the tree request, which saves a request per file, while that request stays small. */
const INLINE_BYTES = 2_000_000;
const TREE_ENTRIES = 500;

type Mode = "100644" | "100755" | "120000";
type TreeEntry = { path: string; mode: Mode; type: "blob"; sha?: string | null; content?: string };

/** Returns undefined if the changes leave the tree as it is. With no author given, GitHub signs the commit. */
export async function createCommit(
  api: RepoApi,
  { parents, changes, message }: { parents: [string, ...string[]]; changes: FileChange[]; message: string },
): Promise<string | undefined> {
  const { git } = api.octokit.rest;
  const before = (await git.getCommit({ ...api.repo, commit_sha: parents[0] })).data.tree.sha;
  const entries = await treeEntries(api, changes);
  let tree = before;
  for (let start = 0; start < entries.length; start += TREE_ENTRIES) {
    const batch = entries.slice(start, start + TREE_ENTRIES);
    tree = (await git.createTree({ ...api.repo, base_tree: tree, tree: batch })).data.sha;
  }
  if (tree === before && parents.length === 1) return undefined;
  return (await git.createCommit({ ...api.repo, message, tree, parents })).data.sha;
}

/** Deletions come first, so that a file can take the place of a folder. */
async function treeEntries({ octokit, repo }: RepoApi, changes: FileChange[]): Promise<TreeEntry[]> {
  const deletions: TreeEntry[] = [];
  const files: TreeEntry[] = [];
  let inlined = 0;
  for (const change of changes) {
    if ("deleted" in change) {
      deletions.push({ path: change.path, mode: "100644", type: "blob", sha: null });
      continue;
    }
    // The change policy has refused every other mode.
    const entry = { path: change.path, mode: change.mode as Mode, type: "blob" } as const;
    const bytes = Buffer.from(change.base64, "base64");
    if (bytes.length > 0 && inlined + bytes.length <= INLINE_BYTES && isUtf8(bytes) && !bytes.includes(0)) {
      inlined += bytes.length;
      files.push({ ...entry, content: bytes.toString() });
    } else {
      const { data } = await octokit.rest.git.createBlob({ ...repo, content: change.base64, encoding: "base64" });
      files.push({ ...entry, sha: data.sha });
    }
  }
  return [...deletions, ...files];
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

/** The changes that would not leave their path exactly as this commit has it. */
export async function differingFrom(
  { octokit, repo }: RepoApi,
  sha: string,
  changes: FileChange[],
): Promise<FileChange[]> {
  const { data } = await octokit.rest.git.getTree({ ...repo, tree_sha: sha, recursive: "1" });
  const theirs = new Map(data.tree.map((entry) => [entry.path, `${entry.mode} ${entry.sha}`]));
  return changes.filter((change) => {
    if ("deleted" in change) return theirs.has(change.path) || data.truncated;
    const bytes = Buffer.from(change.base64, "base64");
    const blob = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
    return theirs.get(change.path) !== `${change.mode} ${blob}`;
  });
}
