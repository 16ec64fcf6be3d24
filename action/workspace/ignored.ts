import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Repository } from "./checkout.ts";
import { fields, isRegularFile, literally, statOf } from "./git.ts";

const HEADING = "# What tools leave behind. `git add --force` puts such a file in the change.";

/** Ignored as by a developer's own settings: even where `.gitignore` forgets them, but not against its word. */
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
  "!**/*fixtures*/**/node_modules",
  ".DS_Store",
];

export async function ignoreDroppings({ inWorkspace }: Repository, gitDir: string): Promise<void> {
  const vendored = fields(await inWorkspace(["ls-files", "-z", "--", ":(glob)**/node_modules/**"]));
  const folders = new Set(vendored.map((path) => path.replace(/(?<=(^|\/)node_modules)\/.*/s, "")));
  const lines = [HEADING, ...DROPPINGS, ...[...folders].map((folder) => `!/${literally(folder)}`)];
  await mkdir(join(gitDir, "info"), { recursive: true });
  await writeFile(join(gitDir, "info/exclude"), `${lines.join("\n")}\n`);
}

/** The paths in the agent's own index. Undefined if it has replaced its repository, whose word then counts for nothing. */
export async function stagedByAgent({ inWorkspace, workspace }: Repository): Promise<Set<string> | undefined> {
  const [index, exclude] = [join(workspace, ".git/index"), join(workspace, ".git/info/exclude")];
  if (!(await isRegularFile(index)) || !(await isRegularFile(exclude))) return undefined;
  if (!(await readFile(exclude, "utf8")).startsWith(HEADING)) return undefined;
  const listing = await inWorkspace(["ls-files", "-z"], undefined, { env: { GIT_INDEX_FILE: index } }).catch(() => {});
  return listing?.length ? new Set(fields(listing)) : undefined;
}

/** Of an ignored file, only the agent's index tells whether it ran `git add --force` or `git rm --cached`. */
export async function ignoredByChoice(
  { inWorkspace, workspace }: Repository,
  staged: Set<string> | undefined,
): Promise<{ forced: string[]; untracked: string[] }> {
  if (!staged) return { forced: [], untracked: [] };
  const list = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
  const env = { GIT_INDEX_FILE: join(workspace, ".git/index") };
  const [ours, theirs] = await Promise.all([inWorkspace(list), inWorkspace(list, undefined, { env })]);
  const tracked = new Set(fields(ours));
  const forced: string[] = [];
  for (const path of fields(theirs)) {
    if (!tracked.has(path) && (await statOf(join(workspace, path)))?.isDirectory() === false) forced.push(path);
  }
  return { forced, untracked: [...tracked].filter((path) => !staged.has(path)) };
}
