import { execFile } from "node:child_process";
import { lstat } from "node:fs/promises";
import { type Environment, inheritedEnvironment } from "../environment.ts";

export const ABSENT = "000000";
export const SUBMODULE = "160000";

const OUTPUT_BYTES = 256 * 1024 * 1024;

export interface GitOptions {
  /** The working tree. */
  cwd: string;
  gitDir: string;
  env?: Environment;
  stdin?: string;
  signal: AbortSignal;
}

/** Runs git with no config but that of `gitDir`, which is never the one that the agent uses. */
export function git(args: string[], { cwd, gitDir, env, stdin, signal }: GitOptions): Promise<Buffer> {
  const settings = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];
  const isolated = {
    ...inheritedEnvironment(),
    XDG_CONFIG_HOME: gitDir,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    GIT_DIR: gitDir,
    ...env,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(
      "git",
      [...settings.flatMap((setting) => ["-c", setting]), ...args],
      { cwd, env: isolated, signal, encoding: "buffer", maxBuffer: OUTPUT_BYTES },
      (error, stdout, stderr) => {
        if (error) reject(new Error(`git ${args[0]} failed: ${String(stderr).trim() || error.message}`));
        else resolve(stdout);
      },
    );
    child.stdin?.on("error", () => undefined).end(stdin);
  });
}

/** Splits the output of a command that was given `-z`. */
export const fields = (output: Buffer): string[] => output.toString().split("\0").slice(0, -1);

/** A path as a pattern of `.gitignore`. */
export const literally = (path: string) => path.replace(/[\\*?[ ]/g, "\\$&");

export const statOf = (file: string) => lstat(file).catch(() => undefined);
export const isRegularFile = async (file: string): Promise<boolean> => (await statOf(file))?.isFile() ?? false;

type Run = (args: string[]) => Promise<Buffer>;

export const writeTree = async ({ inWorkspace }: { inWorkspace: Run }): Promise<string> =>
  String(await inWorkspace(["write-tree"])).trim();

export interface Difference {
  path: string;
  mode: string;
  object: string;
  before: { mode: string; object: string };
}

export async function differences({ inHistory }: { inHistory: Run }, from: string, to: string): Promise<Difference[]> {
  const output = String(await inHistory(["diff-tree", "-r", "-z", "--no-renames", from, to]));
  const records = output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g);
  return Array.from(records, ([, oldMode = "", mode = "", oldObject = "", object = "", path = ""]) => ({
    path,
    mode,
    object,
    before: { mode: oldMode, object: oldObject },
  }));
}
