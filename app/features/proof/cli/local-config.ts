import { parse } from "yaml";
import { CONFIG_PATHS } from "../../../config/schema.ts";
import type { Config } from "../../../engine/config.ts";
import type { Terminal } from "../../../runtime/cli-command.ts";
import { isTelling, toolchainsOf } from "../../onboarding/project.ts";
import type { Repository } from "./local-git.ts";

export interface Commits {
  repository: Repository;
  base: string;
  head: string;
}

/** The given file, or else the config that the commit has. With neither, `text` is empty and the defaults hold. */
export async function configOf(
  repository: Repository,
  { sha, file }: { sha: string; file: string | undefined },
  terminal: Terminal,
): Promise<{ config: Config; text: string }> {
  if (file !== undefined) return terminal.readConfig(file);
  for (const path of CONFIG_PATHS) {
    const text = await repository.text(sha, path);
    if (text !== undefined) return { config: terminal.parseConfig(path, text), text };
  }
  return { config: terminal.parseConfig("the defaults", ""), text: "" };
}

async function toolchainsAt({ git, text }: Repository, sha: string) {
  const paths = (await git("ls-tree", "-rz", "--name-only", sha)).split("\0").filter(Boolean);
  const files: Record<string, string> = {};
  for (const path of paths.filter(isTelling)) files[path] = (await text(sha, path)) ?? "";
  return toolchainsOf({ paths, files, reported: [] });
}

/** The config, with what `legion init` would write wherever it is silent. */
export async function completed(
  { config, text }: { config: Config; text: string },
  { repository, base, head }: Commits,
): Promise<Config> {
  const keys = parse(text) ?? {};
  let toolchains = await toolchainsAt(repository, base);
  // These may be the project's first tests.
  if (!toolchains.some(({ hasTests }) => hasTests)) toolchains = await toolchainsAt(repository, head);
  const tested = toolchains.find(({ hasTests }) => hasTests) ?? toolchains[0];
  const tdd =
    keys.tdd?.command || !tested
      ? {}
      : { command: tested.testCommand ?? config.tdd.command, prepare: config.tdd.prepare ?? tested.prepare };
  return {
    ...config,
    setup: keys.setup === undefined ? toolchains.flatMap(({ setup }) => setup) : config.setup,
    tdd: { ...config.tdd, ...tdd },
  };
}
