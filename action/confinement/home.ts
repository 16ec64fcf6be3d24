import { lstat, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { type Environment, inheritedEnvironment, packageStores } from "../environment.ts";
import { readShared, writeShared } from "../process/shared-files.ts";
import { spellingsOf } from "../secrets.ts";

/** The runner's settings that may name a mirror, each with the variable that leads an agent's own home to it. */
export const RUNNER_SETTINGS: Record<string, string | undefined> = {
  ".npmrc": "npm_config_userconfig",
  ".pip/pip.conf": "PIP_CONFIG_FILE",
  ".config/pip/pip.conf": "PIP_CONFIG_FILE",
  ".config/uv/uv.toml": undefined,
  ".config/go/env": "GOENV",
  ".cargo/config.toml": undefined,
  ".yarnrc.yml": undefined,
};

/** What tools keep their logins in, below a home. */
const LOGIN_FOLDERS = [".config", ".cargo", ".m2", ".gradle", ".docker", ".aws", ".ssh", ".pip", ".gem", ".bundle"];
const LOGIN_BYTES = 64 * 1024;

export function withoutLogins(settings: string): string {
  return settings
    .replace(/^[^=\n]*(auth|token|password|secret|ident)[\w-]*["']?[ \t]*[=:].*$/gim, "")
    .replace(/^[ \t]*(\/\/\S+:)?key[ \t]*=.*$/gm, "")
    .replace(/(?<=:\/\/)[^\s/]*@/g, "");
}

/** Makes the home that set-up gets in place of the runner's, and gives the variables that install things there. */
export async function furnishHome(home: string): Promise<Environment> {
  const { HOME = "/", PATH } = inheritedEnvironment();
  const local = join(home, ".local");
  const env: Environment = {
    ...packageStores(home),
    HOME: home,
    PATH: [join(local, "bin"), join(home, ".cargo/bin"), join(home, "go/bin"), PATH].filter(Boolean).join(delimiter),
    npm_config_prefix: local,
    PIPX_HOME: join(local, "pipx"),
    PIPX_BIN_DIR: join(local, "bin"),
    CARGO_HOME: join(home, ".cargo"),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(HOME, ".rustup"),
    GRADLE_USER_HOME: join(home, ".gradle"),
  };
  await mkdir(join(local, "bin"), { recursive: true });
  for (const [path, variable] of Object.entries(RUNNER_SETTINGS)) {
    const settings = await readFile(join(HOME, path), "utf8").catch(() => undefined);
    if (settings === undefined) continue;
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(join(home, path), withoutLogins(settings));
    if (variable) env[variable] = join(home, path);
  }
  return env;
}

/** An agent can read set-up's home, where the programs are. So the lines that hold a set-up secret are taken out. */
export async function forgetLogins(folder: string, secrets: string[], depth = 0): Promise<void> {
  const spellings = secrets.flatMap(spellingsOf);
  const isSecret = (text: string) => spellings.some((spelling) => text.includes(spelling));
  for (const entry of spellings.length > 0 ? await readdir(folder, { withFileTypes: true }) : []) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && (depth === 1 || (depth === 0 && LOGIN_FOLDERS.includes(entry.name))))
      await forgetLogins(path, secrets, depth + 1);
    if (!entry.isFile() || (await lstat(path)).size > LOGIN_BYTES) continue;
    const lines = (await readShared(path)).split("\n");
    if (lines.some(isSecret)) await writeShared(path, lines.filter((line) => !isSecret(line)).join("\n"));
  }
}
