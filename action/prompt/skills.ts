import { existsSync } from "node:fs";
import { cp, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { RunFailure } from "../failure.ts";
import type { Repository } from "../workspace/checkout.ts";
import { fields } from "../workspace/git.ts";

const OWN_SKILLS = ".github/legion/skills";
const MAIN_FILE = "SKILL.md";

export interface Skill {
  text: string;
  /** Where its other files are, if it has any. */
  folder: string | undefined;
}

interface OwnFile {
  skill: string;
  path: string;
  blob: string;
  executable: boolean;
}

/** Each skill comes from the trusted commit if that has it, else from Legion. Its files are written under `folder`. */
export async function loadSkills(options: {
  names: string[];
  repository: Repository;
  folder: string;
}): Promise<Skill[]> {
  const { names, repository, folder } = options;
  const root = shippedRoot();
  const [shipped, ownFiles] = await Promise.all([listShipped(root), listOwn(repository)]);
  const own = ownFiles.filter(({ path }) => path === MAIN_FILE).map(({ skill }) => skill);
  const known = [...new Set([...shipped, ...own])].sort();
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const remedy = `Correct the name, or add ${OWN_SKILLS}/<name>/${MAIN_FILE} on the default branch.`;
    const cause = `There is no skill named ${JSON.stringify(unknown)}. The known skills are ${known.join(", ")}.`;
    throw new RunFailure("setup", `${cause} ${remedy}`);
  }

  return Promise.all(
    names.map(async (name) => {
      const target = join(folder, name);
      const files = ownFiles.filter(({ skill }) => skill === name);
      if (own.includes(name)) await exportFiles(repository, files, target);
      else await cp(join(root, name), target, { recursive: true });
      return readSkill(name, target);
    }),
  );
}

async function readSkill(name: string, folder: string): Promise<Skill> {
  const source = await readFile(join(folder, MAIN_FILE), "utf8");
  const text = source.replace(/^\uFEFF?---\r?\n.*?\n---(?:\r?\n|$)/s, "").trim();
  if (!text) {
    const file = `${OWN_SKILLS}/${name}/${MAIN_FILE}`;
    throw new RunFailure("setup", `${file} has no instructions. Write them below its front matter, or delete it.`);
  }
  if ((await readdir(folder)).length === 1) return { text, folder: undefined };
  return { text: `${text}\n\nThe files that this skill names are in ${folder}.`, folder };
}

export function shippedRoot(): string {
  // This file runs from action/prompt/ on a runner, and from dist/action/prompt/ in the sandbox.
  const root = ["../..", "../../.."].map((up) => join(import.meta.dirname, up, "skills")).find(existsSync);
  if (!root) throw new RunFailure("setup", "The skills/ folder is missing from this copy of Legion. Restore it.");
  return root;
}

async function listShipped(root: string): Promise<string[]> {
  return (await readdir(root)).filter((name) => existsSync(join(root, name, MAIN_FILE)));
}

/** Regular files only: a link could lead out of the skill. */
async function listOwn({ inHistory, trusted }: Repository): Promise<OwnFile[]> {
  const entries = fields(await inHistory(["ls-tree", "-r", "-z", trusted, "--", `${OWN_SKILLS}/`]));
  return entries.flatMap((entry) => {
    const [, mode, blob, file] = /^100(\d+) blob (\w+)\t(.+)$/s.exec(entry) ?? [];
    const [skill, ...rest] = file?.slice(OWN_SKILLS.length + 1).split("/") ?? [];
    if (!blob || !skill || rest.length === 0 || [skill, ...rest].includes("..")) return [];
    return [{ skill, path: rest.join("/"), blob, executable: mode === "755" }];
  });
}

async function exportFiles({ inHistory }: Repository, files: OwnFile[], target: string): Promise<void> {
  for (const { path, blob, executable } of files) {
    const file = join(target, path);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, await inHistory(["cat-file", "blob", blob]), { mode: executable ? 0o755 : 0o644 });
  }
}
