import { constants } from "node:fs";
import { cp, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../environment.ts";
import { messageOf, RunFailure } from "../failure.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { git } from "./git.ts";

const FETCH_BACKOFFS_MS = [300, 2000];

/** The action's own copy of the repository. The agent gets another, and may do to that what it likes. */
export interface Repository {
  sha: string;
  trusted: string;
  workspace: string;
  /** Runs git on the workspace's files. */
  inWorkspace(args: string[], stdin?: string): Promise<Buffer>;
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
  workspace: string;
  folder: string;
  signal: AbortSignal;
}

export async function checkOut(options: CheckoutOptions): Promise<Repository> {
  const { commits, links, workspace, folder, signal } = options;
  const empty = join(folder, "repository");
  const gitDir = join(empty, ".git");
  await mkdir(empty);
  await emptyFolder(workspace);

  const repository: Repository = {
    ...commits,
    workspace,
    inWorkspace: (args, stdin) => git(args, { cwd: workspace, gitDir, stdin, signal }),
    inHistory: (args, stdin) =>
      git(args, { cwd: empty, gitDir, stdin, signal, env: { GIT_INDEX_FILE: join(folder, "no-index") } }),
    async exportTrusted(target) {
      await mkdir(target);
      const env = { GIT_INDEX_FILE: join(folder, "trusted-index") };
      await git(["read-tree", "--reset", "-u", commits.trusted], { cwd: target, gitDir, env, signal });
    },
  };
  await repository.inHistory(["init", "--quiet", "--template=", "--initial-branch=work"]);
  await fetchCommits(options, (args, env) => git(args, { cwd: empty, gitDir, env, signal }));
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.symlinks", GIT_CONFIG_VALUE_0: String(links) };
  await git(["checkout", "--quiet", "-B", "work", commits.sha], { cwd: workspace, gitDir, env, signal });
  await cp(gitDir, join(workspace, ".git"), { recursive: true, mode: constants.COPYFILE_FICLONE });
  await Promise.all(["hooks", "info"].map((name) => mkdir(join(workspace, ".git", name), { recursive: true })));
  return repository;
}

/** A self-hosted runner keeps the last job's files. */
async function emptyFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) await rm(join(folder, name), { recursive: true, force: true });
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
  const refs = [`${commits.sha}:refs/remotes/origin/start`, `${commits.trusted}:refs/remotes/origin/base`];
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
