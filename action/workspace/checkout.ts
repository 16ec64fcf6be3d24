import { randomUUID } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { cp, lstat, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../environment.ts";
import { messageOf, RunFailure } from "../failure.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { type GitOptions, git, literally } from "./git.ts";
import { ignoreDroppings } from "./ignored.ts";

const FETCH_BACKOFFS_MS = [300, 2000];
/** The parts of the agent's .git that submodules and large files live in. */
const FETCHED_BY_SETUP = ["modules", "lfs"];

/** The action's own copy of the repository. The agent gets another, and may do to that what it likes. */
export interface Repository {
  sha: string;
  trusted: string;
  /** The tip of the branch that the work lands on. */
  base: string;
  workspace: string;
  /** A folder outside the workspace, for spare indexes. */
  scratch: string;
  /** Runs git on the workspace's files. */
  inWorkspace(args: string[], stdin?: string, options?: Partial<Pick<GitOptions, "cwd" | "env">>): Promise<Buffer>;
  /** Runs git on history alone, where the change's `.gitattributes` has no say. */
  inHistory(args: string[], stdin?: string): Promise<Buffer>;
  /** Writes the trusted commit's files to a new folder. */
  exportTrusted(target: string): Promise<void>;
}

interface CheckoutOptions {
  repositoryUrl: string;
  githubToken: string;
  commits: Assignment["checkout"];
  /** When false, a symbolic link is checked out as a small file that holds its target. */
  links: boolean;
  /** The untracked paths to keep from this job's earlier run. Without it, the workspace is emptied. */
  keep?: string[];
  workspace: string;
  /** The job's own. A later checkout with the same folder fetches only what is new. */
  folder: string;
  signal: AbortSignal;
}

export async function checkOut(options: CheckoutOptions): Promise<Repository> {
  const { commits, links, keep, workspace, folder, signal } = options;
  const empty = join(folder, "repository");
  const gitDir = join(empty, ".git");
  const repository: Repository = {
    sha: commits.sha,
    trusted: commits.trusted,
    base: commits.base ?? commits.trusted,
    workspace,
    scratch: folder,
    inWorkspace: (args, stdin, more) => git(args, { cwd: workspace, gitDir, stdin, signal, ...more }),
    inHistory: (args, stdin) =>
      git(args, { cwd: empty, gitDir, stdin, signal, env: { GIT_INDEX_FILE: join(folder, "no-index") } }),
    async exportTrusted(target) {
      await mkdir(target, { recursive: true });
      const env = { GIT_INDEX_FILE: join(folder, `index-${randomUUID()}`) };
      await git(["read-tree", "--reset", "-u", commits.trusted], { cwd: target, gitDir, env, signal });
    },
  };
  if (!existsSync(empty)) {
    await mkdir(empty, { recursive: true });
    await repository.inHistory(["init", "--quiet", "--template=", "--initial-branch=work"]);
  }
  await fetchCommits(options, (args, env) => git(args, { cwd: empty, gitDir, env, signal }));
  // A self-hosted runner keeps the last job's files.
  if (!keep) await emptyFolder(workspace);
  await emptyFolder(join(workspace, ".git"), FETCHED_BY_SETUP);
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.symlinks", GIT_CONFIG_VALUE_0: String(links) };
  await git(["checkout", "--quiet", "--force", "-B", "work", commits.sha], { cwd: workspace, gitDir, env, signal });
  if (keep) await repository.inWorkspace(["clean", "-ffdxq", ...keep.map((path) => `--exclude=/${literally(path)}`)]);
  await ignoreDroppings(repository, gitDir);
  await cp(gitDir, join(workspace, ".git"), { recursive: true, mode: constants.COPYFILE_FICLONE });
  await mkdir(join(workspace, ".git/hooks"), { recursive: true });
  return repository;
}

async function emptyFolder(folder: string, except: string[] = []): Promise<void> {
  // An agent may have left a file or a link where its .git was.
  if (except.length > 0 && !(await lstat(folder).catch(() => undefined))?.isDirectory())
    await rm(folder, { force: true });
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    if (!except.includes(name)) await rm(join(folder, name), { recursive: true, force: true });
  }
}

async function fetchCommits(
  { repositoryUrl, githubToken, commits, signal }: CheckoutOptions,
  run: (args: string[], env: Environment) => Promise<Buffer>,
): Promise<void> {
  // In the environment of this one process, the token reaches neither the disk nor a command line.
  const env = {
    GIT_CONFIG_COUNT: githubToken ? "1" : "0",
    GIT_CONFIG_KEY_0: `http.${repositoryUrl}.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${githubToken}`).toString("base64")}`,
  };
  const { sha: start, trusted, base = trusted, merge } = commits;
  const named = Object.entries({ start, base, trusted: trusted !== base && trusted, merge });
  const refs = named.filter(([, sha]) => sha).map(([name, sha]) => `+${sha}:refs/remotes/origin/${name}`);
  for (const backoff of [...FETCH_BACKOFFS_MS, undefined]) {
    try {
      await run(["fetch", "--quiet", "--no-recurse-submodules", repositoryUrl, ...refs], env);
      return;
    } catch (error) {
      if (backoff === undefined) {
        const remedy = "Check that .github/workflows/legion.yml grants `contents: read`.";
        throw new RunFailure("setup", `The repository could not be fetched. ${remedy}\n\n${messageOf(error)}`);
      }
      await sleep(backoff, undefined, { signal });
    }
  }
}
