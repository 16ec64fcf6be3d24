import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { decodeText } from "../../../action/protocol/text.ts";
import { CONFIG_PATHS } from "../../config/schema.ts";
import { messageOf } from "../../errors.ts";
import { gitBytes, runGit } from "../../sandbox/run-git.ts";
import type { ConfigFile } from "../config-file.ts";
import { WrongCall } from "../exit.ts";

const PYTHON_SIGN = /^([^/\n]+\.py|pyproject\.toml|(.*\/)?(test_[^/\n]*|[^/\n]*_test|conftest|__init__)\.py)$/m;

/** The git repository that the sandbox copies. */
export interface Source {
  dir: string;
  /** Its `owner/name` in the sandbox. */
  fullName: string;
  branch: string;
  hasUncommittedChanges: boolean;
  /** Whether pytest, which the config assumes, could be its test runner. */
  usesPython: boolean;
  /** As committed at HEAD. */
  config?: ConfigFile;
}

/** Looks at a repository, and changes nothing in it. */
export async function readSource(given: string): Promise<Source> {
  const dir = resolve(given);
  if (!existsSync(dir)) throw new WrongCall(`${dir} does not exist. Give --repo the folder of a git repository.`);
  const prefix = await runGit(dir, ["rev-parse", "--show-prefix"]).catch((error: unknown) => {
    throw new WrongCall(
      `${dir} is not a git repository that Legion can read. Give --repo one that has a commit.\n${messageOf(error)}`,
    );
  });
  if (prefix) {
    const top = await runGit(dir, ["rev-parse", "--show-toplevel"]);
    throw new WrongCall(`${dir} is not a git repository, but a folder inside one. To use that, give --repo ${top}.`);
  }
  const ask = (...args: string[]) => runGit(dir, args).catch(() => "");
  if (!(await ask("rev-parse", "--verify", "HEAD^{commit}")))
    throw new WrongCall(`${dir} has no commits yet. Commit its files first: Legion works on a copy of HEAD.`);

  const name = basename(dir)
    .replace(/\.git$/, "")
    .replace(/[^\w-]+/g, "-")
    .replace(/^-+|-+$/g, "");
  return {
    dir,
    fullName: `sandbox/${name.slice(0, 100) || "project"}`,
    branch: (await ask("branch", "--show-current")) || "main",
    hasUncommittedChanges: (await ask("status", "--porcelain")) !== "",
    usesPython: PYTHON_SIGN.test(await ask("ls-tree", "-r", "--name-only", "HEAD")),
    config: await committedConfig(dir),
  };
}

async function committedConfig(dir: string): Promise<ConfigFile | undefined> {
  const present = (await runGit(dir, ["ls-tree", "--name-only", "HEAD", "--", ...CONFIG_PATHS])).split("\n");
  const name = CONFIG_PATHS.find((path) => present.includes(path));
  if (!name) return undefined;
  return { name, text: decodeText(await gitBytes(dir, ["cat-file", "blob", `HEAD:${name}`])) };
}
