import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RunFailure } from "../failure.ts";
import type { Assignment } from "../protocol/assignment.ts";
import type { Role } from "../protocol/results.ts";
import type { Repository } from "../workspace/checkout.ts";
import { fields } from "../workspace/git.ts";

const INSTRUCTIONS = [/^AGENTS\.md$/, /^CLAUDE\.md$/];
const TEMPLATES = [/^\.github\/pull_request_template/i, /^pull_request_template/i, /^docs\/pull_request_template/i];

/** What the prompt needs besides the assignment. All but `diff` comes from Legion or from the trusted commit. */
export interface Briefing {
  skill: string;
  instructions?: string;
  template?: string;
  subjects?: string;
  diff?: { file: string; text: string };
}

export async function gatherBriefing(options: {
  assignment: Assignment;
  repository: Repository;
  folder: string;
}): Promise<Briefing> {
  const { assignment, repository, folder } = options;
  const { role } = assignment;
  const [skill, files] = await Promise.all([readSkill(role), listTrusted(repository)]);
  const readFirst = (patterns: RegExp[]) => {
    const [path] = patterns.flatMap((pattern) => files.filter((file) => pattern.test(file)));
    return path === undefined ? undefined : readTrusted(repository, path);
  };
  const [instructions, template, subjects, diff] = await Promise.all([
    readFirst(INSTRUCTIONS),
    role === "implementer" ? readFirst(TEMPLATES) : undefined,
    role === "implementer" ? recentSubjects(repository) : undefined,
    role === "reviewer" || role === "retro" ? writeDiff(repository, join(folder, "review")) : undefined,
  ]);
  return { skill, instructions, template, subjects, diff };
}

async function readSkill(role: Role): Promise<string> {
  // This file runs from action/prompt/ on a runner, and from dist/action/prompt/ in the sandbox.
  const file = ["../..", "../../.."]
    .map((root) => join(import.meta.dirname, root, "skills", role, "SKILL.md"))
    .find((candidate) => existsSync(candidate));
  if (!file) throw new RunFailure("setup", `skills/${role}/SKILL.md is missing from this copy of Legion. Restore it.`);
  return (await readFile(file, "utf8")).replace(/^---\n.*?\n---\n/s, "").trim();
}

async function listTrusted({ inHistory, trusted }: Repository): Promise<string[]> {
  return fields(await inHistory(["ls-tree", "-z", "--name-only", trusted, "--", ".", ".github/", "docs/"]));
}

async function readTrusted({ inHistory, trusted }: Repository, path: string): Promise<string | undefined> {
  // CLAUDE.md and AGENTS.md are often links to each other. git follows a link only inside the commit.
  const output = String(await inHistory(["cat-file", "--batch", "--follow-symlinks"], `${trusted}:${path}\n`));
  return /^\w+ blob \d+\n(.*)$/s.exec(output)?.[1]?.trim();
}

async function recentSubjects({ inHistory, trusted }: Repository): Promise<string> {
  return String(await inHistory(["log", "--no-merges", "--max-count=20", "--format=%s", trusted])).trim();
}

async function writeDiff({ inHistory, trusted, sha }: Repository, folder: string): Promise<Briefing["diff"]> {
  const diff = await inHistory(["diff", "--stat=200", "--patch", "--find-renames", `${trusted}...${sha}`]);
  const file = join(folder, "change.diff");
  await mkdir(folder);
  await writeFile(file, diff);
  return { file, text: String(diff) };
}
