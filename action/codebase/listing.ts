import { lstatSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { entry } from "./collections.ts";
import type { Git } from "./git.ts";
import { folderOf, inside } from "./paths.ts";

export const INSTALLED = /(?:^|\/)(?:node_modules|site-packages|__pycache__|\.venv|\.git)(?:\/|$)/;
export const SUBMODULE = "is a repository of its own, so it is not indexed";

export interface Listing {
  /** Each regular file, with its blob id where git vouches for the content. */
  files: Map<string, string | undefined>;
  problems: [path: string, problem: string][];
}

/** The working tree's files, but for what git ignores. Links are never followed. `root` is a real path. */
export async function listFiles(root: string, git: Git): Promise<Listing> {
  const listing = await listWithGit(root, git).catch(() => undefined);
  return listing?.files.size ? listing : walk(root);
}

async function listWithGit(root: string, git: Git): Promise<Listing> {
  const list = async (...flags: string[]) =>
    String(await git(["ls-files", "-z", ...flags]))
      .split("\0")
      .slice(0, -1);
  const [tracked, changed] = await Promise.all([
    list("--stage", "-v"),
    list("--modified", "--others", "--exclude-standard"),
  ]);
  const { files, problems }: Listing = { files: new Map(), problems: [] };
  const doubtful = new Set(changed);
  for (const line of tracked) {
    // Such as "H 100644 <id> 0\t<path>". Any other tag means that git does not watch the file, or it is in conflict.
    const tab = line.indexOf("\t");
    const path = line.slice(tab + 1);
    if (line.startsWith("160000", 2)) problems.push([path, SUBMODULE]);
    else if (!line.startsWith("H")) doubtful.add(path);
    else if (line.startsWith("100", 2) && !INSTALLED.test(path)) files.set(path, line.slice(9, tab - 2));
  }
  const realFolders = new Map<string, boolean>();
  for (const path of doubtful) {
    files.delete(path);
    if (INSTALLED.test(path)) continue;
    if (path.endsWith("/")) problems.push([path.slice(0, -1), SUBMODULE]);
    try {
      const folder = join(root, folderOf(path));
      const isReal = entry(realFolders, folder, () => realpathSync(folder) === folder);
      if (isReal && lstatSync(join(root, path)).isFile()) files.set(path, undefined);
    } catch {
      // It has been deleted.
    }
  }
  return { files, problems };
}

function walk(root: string): Listing {
  const { files, problems }: Listing = { files: new Map(), problems: [] };
  const folders = [""];
  for (const folder of folders) {
    try {
      for (const item of readdirSync(join(root, folder), { withFileTypes: true })) {
        if (INSTALLED.test(item.name)) continue;
        if (item.isFile()) files.set(inside(folder, item.name), undefined);
        else if (item.isDirectory() && !item.name.startsWith(".")) folders.push(inside(folder, item.name));
      }
    } catch {
      problems.push([folder, "could not be read"]);
    }
  }
  return { files, problems };
}
