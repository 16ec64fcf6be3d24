import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { runGit, SANDBOX_IDENTITY } from "./run-git.ts";

/** A copy of someone's repository, with one commit on top that holds what Legion needs to run there. */
export interface Scaffold {
  gitDir: string;
  branch: string;
  /** The original's HEAD. */
  base: string;
  /** The added commit, and the paths that it writes or removes. */
  commit: string;
  paths: string[];
}

export interface ScaffoldOptions {
  source: string;
  gitDir: string;
  branch: string;
  /** Null removes a file. */
  files: Record<string, string | null>;
}

export async function copyWithScaffold({ source, gitDir, branch, files }: ScaffoldOptions): Promise<Scaffold> {
  const ref = `refs/heads/${branch}`;
  await mkdir(gitDir, { recursive: true });
  await runGit(gitDir, ["init", "--quiet", "--bare", `--initial-branch=${branch}`]);
  await runGit(gitDir, ["fetch", "--quiet", "--no-tags", "--update-shallow", source, `HEAD:${ref}`]);
  const base = await runGit(gitDir, ["rev-parse", ref]);
  const entries: string[] = [];
  for (const [path, input] of Object.entries(files)) {
    if (input !== null)
      entries.push(`100644 ${await runGit(gitDir, ["hash-object", "-w", "--stdin"], { input })}\t${path}`);
  }
  const paths = Object.keys(files);
  const tree = await editTree(gitDir, base, { remove: paths, add: entries });
  const message = await scaffoldMessage(gitDir, base);
  // GitHub serves no shallow repository and workers cannot fetch from one, so a cut-off history is left behind.
  const shallow = (await runGit(gitDir, ["rev-parse", "--is-shallow-repository"])) === "true";
  const parents = shallow ? [] : ["-p", base];
  const commit = await runGit(gitDir, ["commit-tree", tree, ...parents, "-m", message], { env: SANDBOX_IDENTITY });
  await runGit(gitDir, ["update-ref", ref, commit]);
  return { gitDir, branch, base, commit, paths };
}

/** Legion reads a repository's title convention from its history, which this commit must not tip. */
async function scaffoldMessage(gitDir: string, base: string): Promise<string> {
  const subject = await runGit(gitDir, ["show", "--no-patch", "--no-show-signature", "--format=%s", base]);
  return /^[a-z]+(\(.*\))?!?: /.test(subject) ? "chore: set up Legion's sandbox" : "Set up Legion's sandbox";
}

/**
 * Replays what the default branch of `servedGitDir` has gained onto the original's HEAD, without the scaffolding.
 * Returns the last new commit, which is in `scaffold.gitDir`, or undefined when nothing was gained.
 */
export async function withoutScaffold(scaffold: Scaffold, servedGitDir: string): Promise<string | undefined> {
  const { gitDir, base, paths } = scaffold;
  await runGit(gitDir, ["fetch", "--quiet", "--no-tags", servedGitDir, `refs/heads/${scaffold.branch}`]);
  const gained = await runGit(gitDir, ["rev-list", "--reverse", "--first-parent", `${scaffold.commit}..FETCH_HEAD`]);
  if (!gained) return undefined;
  const originals = (await runGit(gitDir, ["ls-tree", base, "--", ...paths])).split("\n").filter(Boolean);
  let tip = base;
  for (const commit of gained.split("\n")) {
    const tree = await editTree(gitDir, commit, { remove: paths, add: originals });
    const format = "--format=%an%x00%ae%x00%B";
    const shown = await runGit(gitDir, ["show", "--no-patch", "--no-show-signature", format, commit]);
    const [name = "", email = "", message = ""] = shown.split("\0");
    const env = { ...SANDBOX_IDENTITY, GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
    tip = await runGit(gitDir, ["commit-tree", tree, "-p", tip], { env, input: withoutNumbers(message) });
  }
  return tip;
}

/** The numbers and the approver are the sandbox's. Pushed to GitHub, "Closes #1" would close somebody's real issue. */
function withoutNumbers(message: string): string {
  const [subject = "", ...body] = message.split("\n");
  const kept = body.filter((line) => !/^(Closes #\d+|Approved-by: .*)$/.test(line));
  return `${[subject.replace(/ \(#\d+\)$/, ""), ...kept].join("\n").trim()}\n`;
}

/** `add` holds lines as `git update-index --index-info` reads them. */
async function editTree(gitDir: string, commit: string, edit: { remove: string[]; add: string[] }): Promise<string> {
  const env = { GIT_INDEX_FILE: join(gitDir, "index") };
  const removals = edit.remove.map((path) => `0 ${"0".repeat(40)}\t${path}`);
  await runGit(gitDir, ["read-tree", commit], { env });
  await runGit(gitDir, ["update-index", "--index-info"], { env, input: `${[...removals, ...edit.add].join("\n")}\n` });
  return runGit(gitDir, ["write-tree"], { env });
}
