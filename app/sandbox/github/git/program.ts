import { spawnSync } from "node:child_process";
import { devNull } from "node:os";
import { UserError } from "../../../errors.ts";

/** Keeps the user's git configuration, and any repository that their shell points at, out of the sandbox. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  const { PATH, SYSTEMROOT, GIT_EXEC_PATH } = process.env;
  return { PATH, SYSTEMROOT, GIT_EXEC_PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", LC_ALL: "C" };
}

/** Undefined when git answers no (status 1), as for a conflict or for unrelated histories. */
export function askGit(dir: string, args: string[], input?: string): Buffer | undefined {
  const result = spawnSync("git", ["--git-dir", dir, ...args], { env: gitEnvironment(), input, maxBuffer: 2 ** 30 });
  if (result.error) throw new UserError(`git did not run (${result.error.message}). Install git 2.38 or later.`);
  if (result.status === 0) return result.stdout;
  if (result.status === 1) return undefined;
  throw new Error(`git ${args[0]} failed: ${result.stderr.toString().trim()}`);
}

export function runGit(dir: string, args: string[]): string {
  const output = askGit(dir, args);
  if (!output) throw new Error(`git ${args.join(" ")} failed.`);
  return output.toString();
}
