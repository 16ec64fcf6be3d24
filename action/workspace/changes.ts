import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import { RunFailure } from "../failure.ts";
import type { Log } from "../log.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { FileChange } from "../protocol/messages.ts";
import type { Secrets } from "../secrets.ts";
import type { Repository } from "./checkout.ts";
import { fields } from "./git.ts";
import { readBlobs } from "./history.ts";

/** What running a project's tools leaves behind. These are left out even where `.gitignore` forgets them. */
const DROPPINGS = [
  "__pycache__",
  "*.pyc",
  "*.egg-info",
  ".pytest_cache",
  ".ruff_cache",
  ".mypy_cache",
  ".hypothesis",
  ".tox",
  ".nox",
  ".coverage",
  ".venv",
  "node_modules",
  ".DS_Store",
];
const ABSENT = "000000";
const SUBMODULE = "160000";

/** The workspace as set-up left it. */
export interface Baseline {
  /** The tracked files, which set-up may have edited: a tree or a commit. */
  tree: string;
  /** Untracked files, and wholly untracked folders with a final slash. */
  leftovers: string[];
}

interface Entry {
  path: string;
  mode: string;
  object: string;
}

export async function takeBaseline(repository: Repository): Promise<Baseline> {
  const listing = await repository.inWorkspace(["ls-files", "-z", "--others", "--directory", "--no-empty-directory"]);
  await repository.inWorkspace(["add", "--update"]);
  return { tree: await writeTree(repository), leftovers: fields(listing) };
}

/** The files that the agent has added or edited so far. */
export async function editedFiles(repository: Repository, baseline: Baseline): Promise<string[]> {
  const tracked = await repository.inWorkspace(["diff", "-z", "--name-only", "--no-renames", baseline.tree]);
  const paths = [...fields(tracked), ...(await newFiles(repository, baseline))];
  const regular = await Promise.all(paths.map((path) => isRegularFile(join(repository.workspace, path))));
  return paths.filter((_, index) => regular[index]).sort();
}

/** Lines added and removed so far. It writes nothing, so it may run while the agent works. */
export async function countChangedLines(repository: Repository, baseline: Baseline): Promise<number> {
  const stats = String(await repository.inWorkspace(["diff-index", "--numstat", baseline.tree]));
  let lines = 0;
  for (const [, added, removed] of stats.matchAll(/^(\d+)\t(\d+)\t/gm)) lines += Number(added) + Number(removed);
  for (const path of await newFiles(repository, baseline)) {
    const file = join(repository.workspace, path);
    const text = (await isRegularFile(file)) ? await readFile(file, "latin1") : "";
    if (!text.includes("\0")) lines += text.split("\n").length - 1;
  }
  return lines;
}

export const isRegularFile = async (file: string): Promise<boolean> =>
  (await lstat(file).catch(() => undefined))?.isFile() ?? false;

/** What the agent changed, read from the files alone: its commits and branches make no difference. */
export async function collectChanges(options: {
  repository: Repository;
  baseline: Baseline;
  secrets: Secrets;
  log: Log;
}): Promise<FileChange[]> {
  const { repository, baseline, secrets, log } = options;
  await repository.inWorkspace(["add", "--update"]);
  const added = await newFiles(repository, baseline, log);
  const paths = added.map((path) => `${path}\0`).join("");
  if (paths) await repository.inWorkspace(["update-index", "--add", "--replace", "-z", "--stdin"], paths);

  const tree = await writeTree(repository);
  const touched = new Set((await differences(repository, baseline.tree, tree)).map(({ path }) => path));
  const entries = (await differences(repository, repository.sha, tree)).filter(({ path }) => touched.has(path));
  checkCount(entries.length);
  const blobs = await readContents(
    repository,
    entries.filter(({ mode }) => mode !== ABSENT && mode !== SUBMODULE),
  );

  return entries.map(({ path, mode, object }) => {
    const content = blobs.get(object) ?? Buffer.from(object);
    const secret = secrets.foundIn(path) ?? secrets.foundIn(content);
    if (secret) throw new RunFailure("change", `${path} holds a secret (${secret}), so nothing was handed back.`);
    return mode === ABSENT ? { path, deleted: true } : { path, mode, base64: content.toString("base64") };
  });
}

async function newFiles(repository: Repository, { leftovers }: Baseline, log?: Log): Promise<string[]> {
  const excludes = DROPPINGS.map((pattern) => `--exclude=${pattern}`);
  const all = fields(await repository.inWorkspace(["ls-files", "-z", "--others", "--exclude-standard", ...excludes]));
  const isLeftover = (path: string) =>
    leftovers.some((left) => (left.endsWith("/") ? path.startsWith(left) : path === left));
  const added = all.filter((path) => !isLeftover(path));
  if (added.length < all.length) {
    log?.line(`Left out of the change, because set-up made them: ${leftovers.slice(0, 20).join(", ")}`);
  }

  const nested = added.find((path) => path.endsWith("/"));
  if (nested) throw new RunFailure("change", `${nested} is a git repository of its own. Remove it, or its .git.`);
  // Checked before git copies them, which for a stray data set would take minutes.
  checkCount(added.length);
  const sizeOf = async (path: string) => ({ path, size: (await lstat(join(repository.workspace, path))).size });
  checkSizes(await Promise.all(added.map(sizeOf)));
  return added;
}

async function writeTree(repository: Repository): Promise<string> {
  return String(await repository.inWorkspace(["write-tree"])).trim();
}

async function differences(repository: Repository, from: string, to: string): Promise<Entry[]> {
  const output = String(await repository.inHistory(["diff-tree", "-r", "-z", "--no-renames", from, to]));
  const records = output.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g);
  return Array.from(records, ([, mode = "", object = "", path = ""]) => ({ path, mode, object }));
}

async function readContents({ inHistory }: Repository, entries: Entry[]): Promise<Map<string, Buffer>> {
  if (entries.length === 0) return new Map();
  const request = entries.map(({ object }) => `${object}\n`).join("");
  const sizes = String(await inHistory(["cat-file", "--batch-check=%(objectsize)"], request)).split("\n");
  const blobs = entries.map(({ path, object }, index) => ({ path, id: object, size: Number(sizes[index]) }));
  checkSizes(blobs);
  return readBlobs(inHistory, blobs);
}

const REMEDY = "Put generated files in .gitignore, or split the work.";
const mebibytes = (bytes: number) => `${bytes / 1024 / 1024} MiB`;

function checkCount(count: number): void {
  if (count <= LIMITS.changedFiles) return;
  throw new RunFailure("change", `The change has ${count} files, and the limit is ${LIMITS.changedFiles}. ${REMEDY}`);
}

function checkSizes(files: { path: string; size: number }[]): void {
  const large = files.find(({ size }) => size > LIMITS.fileBytes);
  if (large) {
    throw new RunFailure("change", `${large.path} is over the limit of ${mebibytes(LIMITS.fileBytes)}. ${REMEDY}`);
  }
  if (files.reduce((total, { size }) => total + size, 0) > LIMITS.changeBytes) {
    throw new RunFailure("change", `The change is over the limit of ${mebibytes(LIMITS.changeBytes)}. ${REMEDY}`);
  }
}
