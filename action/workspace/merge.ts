import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Section } from "../equipment.ts";
import { messageOf, RunFailure } from "../failure.ts";
import { untrusted } from "../prompt/prompt.ts";
import type { Repository } from "./checkout.ts";
import { fields, isRegularFile, SUBMODULE, writeTree } from "./git.ts";
import { pinnedSubmodules, stageTracked } from "./submodules.ts";

const DIFF_CHARACTERS = 50_000;

export interface Merge {
  commit: string;
  conflicted: string[];
  /** The workspace after the merge, markers and all. */
  tree: string;
  section: Section;
}

/** Merges a commit into the workspace's files. Set-up's edits to tracked files are undone first. */
export async function mergeIn(repository: Repository, commit: string): Promise<Merge> {
  const { inWorkspace } = repository;
  // Git will not merge over an untracked file, such as a lock file that set-up made and the other side has committed.
  // Going to that side and back removes just those.
  await inWorkspace(["read-tree", "--reset", "-u", commit]);
  await inWorkspace(["reset", "--quiet", "--hard"]);
  const identity = ["-c", "user.name=Legion", "-c", "user.email=legion@localhost"];
  const merge = [...identity, "-c", "merge.conflictStyle=diff3", "merge", "--no-commit", "--no-ff", commit];
  const refusal = await inWorkspace(merge).then(() => undefined, messageOf);
  const stages = fields(await inWorkspace(["ls-files", "-z", "--unmerged"]));
  const conflicted = [...new Set(stages.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
  if (refusal && conflicted.length === 0) {
    throw new RunFailure("setup", `${commit} could not be merged in, so merge it by hand.\n\n${refusal}`);
  }
  const submodule = stages.find((entry) => entry.startsWith(SUBMODULE))?.split("\t")[1];
  if (submodule) throw new RunFailure("setup", `Both sides changed the submodule ${submodule}, so merge by hand.`);
  await stageTracked(repository, await pinnedSubmodules(repository));
  await inWorkspace(["merge", "--quit"]);
  const tree = await writeTree(repository);
  return { commit, conflicted, tree, section: ["The merge", await describe(repository, commit, conflicted)] };
}

async function describe({ inHistory, sha }: Repository, commit: string, conflicted: string[]): Promise<string> {
  const opening = `Commit ${commit} (\`origin/merge\`) has been merged into the files in your working directory.`;
  if (conflicted.length === 0) return `${opening} No file conflicts. Check that the two sides work together.`;
  const side = async (from: string, to: string) => {
    const diff = String(await inHistory(["--literal-pathspecs", "diff", `${from}...${to}`, "--", ...conflicted]));
    const rest = diff.length > DIFF_CHARACTERS ? `\n\nFor the rest, run \`git diff ${from}...${to}\`.` : "";
    return untrusted(diff.slice(0, DIFF_CHARACTERS)) + rest;
  };
  return [
    `${opening} These files conflict. Resolve each, and leave no conflict marker. One that has no markers is binary, or was deleted or renamed on one side.`,
    untrusted(conflicted.join("\n")),
    "What this branch (`HEAD`) did to them:",
    await side(commit, sha),
    "What the incoming commit did to them:",
    await side(sha, commit),
  ].join("\n\n");
}

/** The conflicted files that still hold this merge's markers. */
export async function unresolvedFiles({ workspace }: Repository, { commit, conflicted }: Merge): Promise<string[]> {
  // A bare row of equals signs also underlines headings, so it proves nothing.
  const marker = new RegExp(`^(<{7,} HEAD\\b|\\|{7,} [0-9a-f]{7,}\\b|>{7,} ${commit})`, "m");
  const unresolved: string[] = [];
  for (const path of conflicted) {
    const file = join(workspace, path);
    if ((await isRegularFile(file)) && marker.test(await readFile(file, "latin1"))) unresolved.push(path);
  }
  return unresolved;
}
