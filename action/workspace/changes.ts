import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, RunFailure } from "../failure.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { FileChange } from "../protocol/messages.ts";
import type { Secrets } from "../secrets.ts";
import { type Baseline, sortUntracked } from "./baseline.ts";
import type { Repository } from "./checkout.ts";
import { applyFilters } from "./filters.ts";
import { ABSENT, type Difference, differences, fields, isRegularFile, SUBMODULE, statOf, writeTree } from "./git.ts";
import { readBlobs } from "./history.ts";
import { ignoredByChoice, stagedByAgent } from "./ignored.ts";
import { checkSubmodules, readSubmodules, stageTracked } from "./submodules.ts";

export { type Baseline, takeBaseline } from "./baseline.ts";

/** To look inside a submodule, git would run with the config that the agent left there. */
const NOT_INSIDE = "--ignore-submodules=all";

/** The files that the agent has added or edited so far. */
export async function editedFiles(repository: Repository, baseline: Baseline): Promise<string[]> {
  const tracked = await repository.inWorkspace([
    "diff",
    "-z",
    "--name-only",
    "--no-renames",
    NOT_INSIDE,
    baseline.tree,
  ]);
  const paths = [...fields(tracked), ...(await newFiles(repository, baseline))];
  const regular = await Promise.all(paths.map((path) => isRegularFile(join(repository.workspace, path))));
  return paths.filter((_, index) => regular[index]).sort();
}

/** Lines added and removed so far. It writes nothing, so it may run while the agent works. */
export async function countChangedLines(repository: Repository, baseline: Baseline): Promise<number> {
  const stats = String(await repository.inWorkspace(["diff-index", "--numstat", NOT_INSIDE, baseline.tree]));
  let lines = 0;
  for (const [, added, removed] of stats.matchAll(/^(\d+)\t(\d+)\t/gm)) lines += Number(added) + Number(removed);
  for (const path of await newFiles(repository, baseline)) {
    const file = join(repository.workspace, path);
    const text = (await isRegularFile(file)) ? await readFile(file, "latin1") : "";
    if (!text.includes("\0")) lines += text.split("\n").length - 1;
  }
  return lines;
}

interface Collecting {
  repository: Repository;
  baseline: Baseline;
  assignment: Pick<Assignment, "checkout">;
  secrets: Secrets;
  note(text: string): void;
}

/** What `git add --all` would commit of the agent's work, whatever commits and branches it made. Or it throws why not. */
export async function collectChanges(options: Collecting): Promise<FileChange[]> {
  const { repository, baseline, secrets } = options;
  const { merge, takes_incoming } = options.assignment.checkout;
  const tree = await stage(options);
  const differing = async (from: string) =>
    new Set((await differences(repository, from, tree)).map(({ path }) => path));
  const touched = await differing(baseline.tree);
  const entries = (await differences(repository, repository.sha, tree)).filter(({ path }) => touched.has(path));
  checkNames(entries.map(({ path }) => path));

  // What a merge only takes from the other side is not the agent's doing, so no rule or limit applies to it.
  const ownPaths = merge ? await differing(merge) : touched;
  const incoming = entries.filter(({ path }) => !ownPaths.has(path));
  const own = await applyFilters(
    repository,
    entries.filter(({ path }) => ownPaths.has(path)),
  );
  const sent = takes_incoming ? own : [...own, ...incoming];
  checkCount(sent.length);
  const blobs = await readContents(
    repository,
    sent.filter(({ mode }) => mode !== ABSENT && mode !== SUBMODULE),
  );

  const whole = sent.map(({ path, mode, object }): FileChange => {
    const content = blobs.get(object) ?? Buffer.from(object);
    const secret = secrets.foundIn(path) ?? secrets.foundIn(content);
    if (secret) throw new RunFailure("change", `${path} holds a secret (${secret}), so nothing was handed back.`);
    return mode === ABSENT ? { path, deleted: true } : { path, mode, base64: content.toString("base64") };
  });
  const named = ({ path, mode }: Difference): FileChange =>
    mode === ABSENT ? { path, deleted: true } : { path, mode, base64: "", incoming: true };
  return takes_incoming ? [...whole, ...incoming.map(named)] : whole;
}

/** Returns the tree of the workspace's files. */
async function stage({ repository, baseline, assignment, note }: Collecting): Promise<string> {
  const [submodules, staged] = await Promise.all([readSubmodules(repository), stagedByAgent(repository)]);
  checkSubmodules(baseline.submodules ?? [], submodules);
  // Such as a file that is not in the encoding that its attributes name.
  const refuse = (error: unknown) => {
    throw new RunFailure("change", `Git will not commit the change as it is. ${messageOf(error)}`);
  };
  const update = async (flags: string[], paths: string[]) => {
    const listed = paths.map((path) => `${path}\0`).join("");
    if (listed) await repository.inWorkspace(["update-index", ...flags, "-z", "--stdin"], listed).catch(refuse);
  };
  await stageTracked(repository, submodules).catch(refuse);

  const [{ added, leftOut }, { forced, untracked }] = await Promise.all([
    sortUntracked(repository, baseline, staged),
    ignoredByChoice(repository, staged),
  ]);
  if (leftOut.length > 0) {
    const more = leftOut.length > 10 ? `, and ${leftOut.length - 10} more` : "";
    note(`Left out of the change, though changed, as the output of set-up: ${leftOut.slice(0, 10).join(", ")}${more}.`);
  }
  await update(["--add", "--replace"], await checked(repository, [...added, ...forced]));
  // A mediator's own index is from before the merge, and so lacks all that came in.
  if (!assignment.checkout.merge) await update(["--force-remove"], untracked);
  return writeTree(repository);
}

async function newFiles(repository: Repository, baseline: Baseline): Promise<string[]> {
  return checked(repository, (await sortUntracked(repository, baseline)).added);
}

async function checked({ workspace }: Repository, added: string[]): Promise<string[]> {
  const nested = added.find((path) => path.endsWith("/"));
  if (nested) throw new RunFailure("change", `${nested} is a git repository of its own. Remove it, or its .git.`);
  checkNames(added);
  // Checked before git copies them, which for a stray data set would take minutes.
  checkCount(added.length);
  const sizeOf = async (path: string) => ({ path, size: (await statOf(join(workspace, path)))?.size ?? 0 });
  checkSizes(await Promise.all(added.map(sizeOf)));
  return added;
}

function checkNames(paths: string[]): void {
  const garbled = paths.find((path) => path.includes("\uFFFD"));
  if (garbled)
    throw new RunFailure("change", `The name of ${garbled} is not UTF-8, which GitHub's API needs. Rename it.`);
}

async function readContents({ inHistory }: Repository, entries: Difference[]): Promise<Map<string, Buffer>> {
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
