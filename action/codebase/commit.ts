import { type Blob, readBlobs } from "../workspace/history.ts";
import { assemble, isSource, LARGEST_FILE_BYTES, TOO_LARGE } from "./build.ts";
import type { Git } from "./git.ts";
import { readHistory } from "./history.ts";
import { INSTALLED, type Listing, SUBMODULE } from "./listing.ts";
import type { CodebaseIndex } from "./model.ts";

/** How much content one git process hands over, which bounds the memory that a large repository takes. */
export const BATCH_BYTES = 16 * 1024 * 1024;

/** A commit's regular files. It is read from git's objects, so nothing in a working tree has a say. */
export interface Commit {
  git: Git;
  sha: string;
  files: Map<string, Blob>;
  problems: Listing["problems"];
}

export async function listCommit(git: Git, sha: string): Promise<Commit> {
  const commit: Commit = { git, sha, files: new Map(), problems: [] };
  const listing = String(await git(["ls-tree", "-r", "-z", "--long", sha]));
  for (const [, mode = "", id = "", size, path = ""] of listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)) {
    if (mode === "160000") commit.problems.push([path, SUBMODULE]);
    else if (mode.startsWith("100") && !INSTALLED.test(path)) commit.files.set(path, { id, size: Number(size) });
  }
  return commit;
}

/** The index that a clean checkout of the commit would have. The clone must not be shallow. */
export function indexCommit({ git, sha, files, problems }: Commit, previous?: CodebaseIndex, languages?: string[]) {
  const sources = [...files.keys()].filter((path) => isSource(path, languages)).sort();
  const known = new Set(Array.from(previous?.sources.values() ?? [], ({ id }) => id));
  let batch = new Map<string, Buffer>();

  async function contentOf(path: string): Promise<Buffer | string> {
    const blob = files.get(path);
    if (!blob || blob.size > LARGEST_FILE_BYTES) return TOO_LARGE;
    if (!batch.has(blob.id)) {
      // Files are asked for in order, so those after this one are wanted next.
      const wanted = [blob];
      let bytes = 0;
      for (const later of sources.slice(sources.indexOf(path) + 1).flatMap((next) => files.get(next) ?? [])) {
        if (bytes > BATCH_BYTES) break;
        if (known.has(later.id) || later.size > LARGEST_FILE_BYTES) continue;
        wanted.push(later);
        bytes += later.size;
      }
      batch = await readBlobs(git, wanted);
    }
    return batch.get(blob.id) ?? "could not be read";
  }

  return assemble({
    files: new Map(Array.from(files, ([path, { id }]) => [path, id])),
    problems: [...problems],
    history: readHistory(git, { head: sha, shallow: false }, previous?.history),
    previous,
    languages,
    contentOf,
  });
}

/** Names and history, with no file parsed: what the index has for a language that it does not know. */
export async function outlineCommit({ git, sha, files }: Commit): Promise<CodebaseIndex> {
  const history = await readHistory(git, { head: sha, shallow: false });
  return { paths: [...files.keys()].sort(), sources: new Map(), history, warnings: [] };
}
