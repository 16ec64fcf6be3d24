import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { posix } from "node:path";
import { gitIn } from "../../../../action/codebase/git.ts";
import { decodeText } from "../../../../action/protocol/text.ts";
import { messageOf, UserError } from "../../../errors.ts";
import type { Terminal } from "../../../runtime/cli-command.ts";
import { type Diff, LARGEST_TEXT, type PatchedFile } from "../changed-files.ts";
import type { Finding } from "../finding.ts";
import { allInert } from "../inert.ts";
import { without } from "../integrity/findings.ts";
import { inspect } from "../integrity/inspect.ts";
import { bearsOnChecks } from "../integrity/paths.ts";
import type { Claim } from "../plan.ts";

export type Repository = Awaited<ReturnType<typeof openRepository>>;

export const DEEPEN = "Fetch the rest with `git fetch --unshallow`, or in Actions with `fetch-depth: 0`.";

/** Reads commits, and never the working tree. */
export async function openRepository(dir: string, terminal: Pick<Terminal, "wrongCall">) {
  const top = existsSync(dir) ? await topOf(dir) : undefined;
  if (!top) throw terminal.wrongCall(`${dir} is not a git repository. Name one with --repo.`);
  const run = gitIn(top);
  const git = async (...args: string[]) => (await run(args)).toString();

  return {
    top,
    git,
    isShallow: async () => (await git("rev-parse", "--is-shallow-repository")).trim() === "true",
    async resolve(revision: string): Promise<string> {
      const sha = await git("rev-parse", "--verify", "--end-of-options", `${revision}^{commit}`).catch(() => "");
      if (sha) return sha.trim();
      throw terminal.wrongCall(`There is no commit ${revision} in ${top}. Name a branch, a tag or a sha that it has.`);
    },
    async text(sha: string, path: string): Promise<string | undefined> {
      return textOf(await run(["cat-file", "blob", `${sha}:${path}`]).catch(() => undefined));
    },
    /** What `head` changes from `base`, which is taken as it is: the caller finds the merge base. */
    async diff(base: string, head: string): Promise<LocalDiff> {
      const raw = await git("diff-tree", "-r", "-z", "-M", "--raw", "--no-abbrev", base, head).catch((error) => {
        throw new UserError(`git cannot compare ${head} with ${base}: ${messageOf(error)}`);
      });
      return { files: filesIn(raw), complete: true, mergeBase: base, head };
    },
  };
}

async function topOf(dir: string): Promise<string | undefined> {
  const ask = async (flag: string) => (await gitIn(dir)(["rev-parse", flag])).toString().trim();
  // A bare repository has no top level.
  return ask("--show-toplevel").catch(() => ask("--absolute-git-dir").catch(() => undefined));
}

interface LocalFile extends PatchedFile {
  /** Absent on a side where it is not an ordinary file. */
  blobs: { before?: string; after?: string };
}

export interface LocalDiff extends Diff {
  files: LocalFile[];
}

function filesIn(raw: string): LocalFile[] {
  const parts = raw.split("\0");
  const files: LocalFile[] = [];
  for (let at = 0; at < parts.length - 1; ) {
    const [oldMode = "", newMode = "", before, after, status = ""] = parts[at++]?.slice(1).split(" ") ?? [];
    const previousPath = status.startsWith("R") ? parts[at++] : undefined;
    files.push({
      path: parts[at++] ?? "",
      previousPath,
      status: status === "A" ? "added" : status === "D" ? "deleted" : "changed",
      onlyMoved: previousPath !== undefined && before === after,
      blobs: { before: /^1[02]0/.test(oldMode) ? before : undefined, after: /^100/.test(newMode) ? after : undefined },
    });
  }
  return files;
}

function textOf(bytes: Buffer | undefined): string | undefined {
  const text = bytes && bytes.length < LARGEST_TEXT ? decodeText(bytes) : undefined;
  return text?.includes("\0") ? undefined : text;
}

/** One process for all of them. */
async function readBlobs(cwd: string, shas: string[]): Promise<Map<string | undefined, string | undefined>> {
  const texts = new Map<string | undefined, string | undefined>();
  if (shas.length === 0) return texts;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name !== "GIT_DIR"));
  const git = spawn("git", ["cat-file", "--batch"], { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  git.stdin.on("error", () => {}).end(`${shas.join("\n")}\n`);
  const all = Buffer.concat(await git.stdout.toArray());
  for (let at = 0, end = all.indexOf("\n"); end >= 0; end = all.indexOf("\n", at)) {
    const [sha, , size] = all.toString("utf8", at, end).split(" ");
    at = end + 1;
    if (size === undefined) continue;
    texts.set(sha, textOf(all.subarray(at, at + Number(size))));
    at += Number(size) + 1;
  }
  return texts;
}

/** The `integrity` gate on two commits, as the App would judge them. */
export async function integrityOf(repository: Repository, diff: LocalDiff): Promise<Finding[]> {
  const base = diff.mergeBase;
  const wanted = diff.files.filter(({ path, previousPath = path }) =>
    [path, previousPath].some((name) => bearsOnChecks({ path: name, patch: name.endsWith(".pth") ? "" : undefined })),
  );
  const texts = await readBlobs(
    repository.top,
    wanted.flatMap(({ blobs }) => Object.values(blobs).filter(Boolean)),
  );
  const versions = new Map(
    wanted.flatMap(({ path, previousPath, status, blobs }) => {
      const [before, after] = [texts.get(blobs.before), texts.get(blobs.after)];
      const isRead = (status === "added" || before !== undefined) && (status === "deleted" || after !== undefined);
      return isRead ? [[path, { path, previousPath, before, after }]] : [];
    }),
  );
  const files = diff.files.map((file) => ({ ...file, patch: changedLines(versions.get(file.path)) }));
  return inspect(
    { ...diff, files },
    {
      versions: async ({ path }) => versions.get(path),
      baseText: (path) => repository.text(base, path),
      async baseFilesIn(folder) {
        const names = await repository
          .git("ls-tree", "-z", "--name-only", `${base}:${folder === "." ? "" : folder}`)
          .catch(() => "");
        return names.split("\0").flatMap((name) => (name ? posix.join(folder, name) : []));
      },
    },
  );
}

/** As much of a patch as it takes to tell whether a file bears on the checks. */
function changedLines(versions: { before?: string; after?: string } | undefined): string | undefined {
  if (!versions) return undefined;
  const [old, now] = [versions.before?.split("\n") ?? [], versions.after?.split("\n") ?? []];
  return [...without(old, now).map((line) => `-${line}`), ...without(now, old).map((line) => `+${line}`)].join("\n");
}

/** The claims whose source changes in more than comments, docstrings, layout or the version. */
export async function needingTests(repository: Repository, diff: LocalDiff, claims: Claim[]): Promise<Claim[]> {
  const versionsOf = async (path: string) => {
    const blobs = diff.files.find((file) => file.path === path && !file.previousPath)?.blobs;
    const shas = Object.values(blobs ?? {}).filter(Boolean);
    const texts = await readBlobs(repository.top, shas);
    const isRead = blobs && shas.length > 0 && shas.every((sha) => texts.get(sha) !== undefined);
    return isRead ? { before: texts.get(blobs.before), after: texts.get(blobs.after) } : undefined;
  };
  const kept: Claim[] = [];
  for (const claim of claims) if (!(await allInert(claim.source, versionsOf))) kept.push(claim);
  return kept;
}
