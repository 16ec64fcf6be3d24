import { fields } from "../workspace/git.ts";
import { indexCommit, listCommit } from "./commit.ts";
import type { Git } from "./git.ts";
import { type Snapshot, snapshotOfCommit } from "./snapshot.ts";

/** The repository as it was at a commit. What `known` has parsed is not parsed again, and it lends its history. */
export async function snapshotAt(
  git: Git,
  sha: string,
  known: Snapshot,
  { texts, languages }: { texts?: Map<string, string>; languages?: string[] } = {},
) {
  const commit = await listCommit(git, sha);
  const previous = { ...known.index, history: { ...known.index.history, head: sha, shallow: false } };
  return snapshotOfCommit(commit, (await indexCommit(commit, previous, languages)).index, texts);
}

/** The files in which a working tree differs from a commit, new ones too. */
export async function changedSince(git: Git, sha: string): Promise<string[]> {
  const lists = await Promise.all([
    git(["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--relative", sha, "--"]),
    git(["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  return [...new Set(lists.flatMap(fields))];
}

/** The lines of a working tree's file that the commit lacks. Undefined, meaning all, if it lacks the file. */
export async function linesSince(git: Git, sha: string, path: string): Promise<Set<number> | undefined> {
  const diff = String(
    await git(["--literal-pathspecs", "diff", "-U0", "--no-ext-diff", "--no-color", sha, "--", path]),
  );
  const hunks = [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)];
  const lines = hunks.flatMap(([, from, length = 1]) => Array.from({ length: +length }, (_, at) => Number(from) + at));
  return diff ? new Set(lines) : undefined;
}
