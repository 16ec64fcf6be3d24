import { execFile } from "node:child_process";

export interface GitOptions {
  env?: Record<string, string>;
  input?: string | Buffer;
}

/** Started from a git hook, these would point every command at the hook's repository. */
const LOCATORS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;
const NO_SIDE_EFFECTS = ["--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0"];

/** Runs git with no hooks and no refresh of the index. Rejects with what git said. */
export function gitBytes(cwd: string, args: string[], { env, input }: GitOptions = {}): Promise<Buffer> {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATORS.test(name)));
  return new Promise((resolve, reject) => {
    const child = execFile(
      "git",
      [...NO_SIDE_EFFECTS, "-C", cwd, ...args],
      { env: { ...inherited, ...env }, encoding: "buffer", maxBuffer: 256 * 1024 * 1024 },
      (error, stdout, stderr) => {
        if (!error) resolve(stdout);
        else if (error.code === "ENOENT") reject(new Error("git is not installed, or is not on PATH."));
        else reject(new Error(stderr.toString().trim() || error.message));
      },
    );
    // git's exit status says more than the broken pipe does.
    child.stdin?.on("error", () => {}).end(input);
  });
}

export async function runGit(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(cwd, args, options)).toString().trimEnd();
}

export const SANDBOX_IDENTITY = {
  GIT_AUTHOR_NAME: "Legion sandbox",
  GIT_AUTHOR_EMAIL: "sandbox@legion.invalid",
  GIT_COMMITTER_NAME: "Legion sandbox",
  GIT_COMMITTER_EMAIL: "sandbox@legion.invalid",
};
