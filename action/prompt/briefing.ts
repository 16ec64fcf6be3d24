import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Assignment } from "../protocol/assignment.ts";
import type { Repository } from "../workspace/checkout.ts";
import { fields } from "../workspace/git.ts";
import { readTrusted } from "../workspace/history.ts";
import { loadSkills } from "./skills.ts";

const INSTRUCTIONS = [/^AGENTS\.md$/, /^CLAUDE\.md$/];
const TEMPLATES = [/^\.github\/pull_request_template/i, /^pull_request_template/i, /^docs\/pull_request_template/i];

/** What the prompt needs besides the assignment. All but `diff` comes from Legion or from the trusted commit. */
export interface Briefing {
  /** The role's skill, or the step's own in its place. */
  skill: string;
  /** The further skills that the assignment names, and the one on escalation. */
  companions?: string[];
  /** Folders outside the workspace that the prompt points to. */
  readable: string[];
  instructions?: string;
  template?: string;
  subjects?: string;
  /** `sinceFile` holds what changed after the last round of review. */
  diff?: { file: string; text: string; sinceFile?: string; since?: string };
}

export async function gatherBriefing(options: {
  assignment: Assignment;
  repository: Repository;
  folder: string;
}): Promise<Briefing> {
  const { assignment, repository } = options;
  const { role, brief } = assignment;
  // One run may brief several agents: its own, and those that it asks.
  await mkdir(options.folder, { recursive: true });
  const folder = await mkdtemp(join(options.folder, "briefing-"));
  const lead = typeof brief.skill === "string" && role !== "oracle" ? brief.skill : role;
  const names = [...new Set([lead, ...assignment.skills, "escalation"])];
  const [skills, files] = await Promise.all([
    loadSkills({ names, repository, folder: join(folder, "skills") }),
    listTrusted(repository),
  ]);
  const readFirst = async (patterns: RegExp[]) => {
    // A match may be a folder of templates, or a link that leads nowhere.
    for (const path of patterns.flatMap((pattern) => files.filter((file) => pattern.test(file)))) {
      const text = await readTrusted(repository, path);
      if (text !== undefined) return text.trim();
    }
    return undefined;
  };
  const [instructions, template, subjects, diff] = await Promise.all([
    readFirst(INSTRUCTIONS),
    role === "implementer" ? readFirst(TEMPLATES) : undefined,
    role === "implementer" ? recentSubjects(repository) : undefined,
    role === "reviewer" || role === "retro"
      ? writeDiff(repository, join(folder, "review"), brief.reviewed_sha)
      : undefined,
  ]);
  const [skill = "", ...companions] = skills.map(({ text }) => text);
  const readable = [...skills.flatMap((each) => each.folder ?? []), ...(diff ? [dirname(diff.file)] : [])];
  return { skill, companions, readable, instructions, template, subjects, diff };
}

async function listTrusted({ inHistory, trusted }: Repository): Promise<string[]> {
  return fields(await inHistory(["ls-tree", "-z", "--name-only", trusted, "--", ".", ".github/", "docs/"]));
}

async function recentSubjects({ inHistory, trusted }: Repository): Promise<string> {
  return String(await inHistory(["log", "--no-merges", "--max-count=20", "--format=%s", trusted])).trim();
}

async function writeDiff(repository: Repository, folder: string, reviewed: unknown): Promise<Briefing["diff"]> {
  const { inHistory, base, sha } = repository;
  const diffOf = (range: string) => inHistory(["diff", "--stat=200", "--patch", "--find-renames", range, "--"]);
  const diff = await diffOf(`${base}...${sha}`);
  const file = join(folder, "change.diff");
  await mkdir(folder);
  await writeFile(file, diff);
  const whole = { file, text: String(diff) };

  if (typeof reviewed !== "string" || !/^[0-9a-f]{40}$/.test(reviewed)) return whole;
  // After a forced push the reviewed commit is gone, and the whole change is read afresh.
  const since = await diffOf(`${reviewed}..${sha}`).catch(() => undefined);
  if (!since) return whole;
  const sinceFile = join(folder, "since-last-review.diff");
  await writeFile(sinceFile, since);
  return { ...whole, sinceFile, since: String(since) };
}
