import { applyPatch, parsePatch, reversePatch } from "diff";
import { decodeText } from "../../../action/protocol/text.ts";
import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import { readPull } from "../../github/pulls.ts";
import type { ChangedFile, ChangedFiles } from "./types.ts";

const COMPARED_FILES = 300;
const LISTED_FILES = 3000;
export const LARGEST_TEXT = 1024 * 1024;

export interface PatchedFile extends ChangedFile {
  patch?: string;
}

export interface Diff extends ChangedFiles {
  files: PatchedFile[];
  mergeBase: string;
  head: string;
}

export async function readDiff(api: RepoApi, given: { pull: number; base: string; head: string }): Promise<Diff> {
  const { octokit, repo } = api;
  const { pull, base, head } = given;
  const { data } = await octokit.rest.repos.compareCommitsWithBasehead({ ...repo, basehead: `${base}...${head}` });
  let listed = data.files ?? [];
  if (listed.length >= COMPARED_FILES) {
    // This longer list is of whatever the head is at the moment, so the head must stand still while it is read.
    const atHead = async () => {
      if ((await readPull(api, pull)).head !== head) throw new Error("The pull request's head has just moved.");
    };
    await atHead();
    listed = await octokit.paginate(octokit.rest.pulls.listFiles, { ...repo, pull_number: pull, per_page: 100 });
    await atHead();
  }
  const files = listed.map(({ filename, previous_filename, status, changes, patch }): PatchedFile => {
    const whole = patch?.match(/^[+-]/gm)?.length === changes;
    return {
      path: filename,
      previousPath: status === "renamed" ? previous_filename : undefined,
      status: status === "removed" ? "deleted" : status === "added" || status === "copied" ? "added" : "changed",
      onlyMoved: status === "renamed" && changes === 0,
      patch: whole ? patch : undefined,
    };
  });
  return { files, complete: files.length < LISTED_FILES, mergeBase: data.merge_base_commit.sha, head };
}

/** Undefined for what is not an ordinary text file of a size that can be parsed. */
export async function readText({ octokit, repo }: RepoApi, path: string, ref: string): Promise<string | undefined> {
  const data = (await octokit.rest.repos.getContent({ ...repo, path, ref })).data;
  if (Array.isArray(data) || data.type !== "file" || data.size >= LARGEST_TEXT) return undefined;
  const text = decodeText(Buffer.from(data.content, "base64"));
  return text.includes("\0") ? undefined : text;
}

export async function filesIn({ octokit, repo }: RepoApi, folder: string, ref: string): Promise<string[]> {
  const path = folder === "." ? "" : folder;
  const data = (await unless([404], octokit.rest.repos.getContent({ ...repo, path, ref })))?.data;
  return Array.isArray(data) ? data.filter(({ type }) => type === "file").map((entry) => entry.path) : [];
}

function patched(text: string, patch: string | undefined, direction: "forward" | "back"): string | undefined {
  if (patch === undefined) return undefined;
  try {
    const [parsed] = parsePatch(`${patch}\n`);
    const result = parsed && applyPatch(text, direction === "back" ? reversePatch(parsed) : parsed);
    return typeof result === "string" ? result : undefined;
  } catch {
    return undefined;
  }
}

/** Both sides of a file, or undefined if one cannot be read. A patch gives one side from the other for no request. */
export async function readVersions(api: RepoApi, diff: Diff, { path, previousPath, status, patch }: PatchedFile) {
  const derived = status === "added" ? patched("", patch, "forward") : undefined;
  const after = status === "deleted" ? "" : (derived ?? (await readText(api, path, diff.head)));
  if (after === undefined) return undefined;
  if (status === "added") return { path, after };
  const before = patched(after, patch, "back") ?? (await readText(api, previousPath ?? path, diff.mergeBase));
  if (before === undefined) return undefined;
  return { path, previousPath, before, after: status === "deleted" ? undefined : after };
}
