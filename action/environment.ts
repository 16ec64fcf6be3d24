import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Assignment } from "./protocol/assignment.ts";

export type Environment = Record<string, string>;

// An allow-list, because a runner's environment holds tokens under names that nobody can list in advance.
const INHERITED = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_\w+|CI)$/,
  /^(https?|no|all)_proxy$/i,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/,
  /^(JAVA_HOME\w*|GOROOT\w*|ANDROID_(HOME|SDK_ROOT)|DOTNET_ROOT|(CARGO|RUSTUP|PIPX)_HOME|PIPX_BIN_DIR)$/,
  // By the tracking id, the runner finds and ends what outlives the job.
  /^RUNNER_(OS|ARCH|TOOL_CACHE|TRACKING_ID)$/,
];

/** What a child process may see of the runner's environment. */
export function inheritedEnvironment(also?: RegExp): Environment {
  const patterns = also ? [...INHERITED, also] : INHERITED;
  const env: Environment = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && patterns.some((pattern) => pattern.test(name))) env[name] = value;
  }
  return env;
}

const GIT_IDENTITY = {
  GIT_AUTHOR_NAME: "Legion",
  GIT_AUTHOR_EMAIL: "legion@localhost",
  GIT_COMMITTER_NAME: "Legion",
  GIT_COMMITTER_EMAIL: "legion@localhost",
};

/** Where package managers keep what they install, below the home. None of these is a place for logins. */
const STORES = {
  XDG_CACHE_HOME: ".cache",
  PYTHONUSERBASE: ".local",
  UV_PYTHON_INSTALL_DIR: ".local/share/uv/python",
  WORKON_HOME: ".local/share/virtualenvs",
  PNPM_HOME: ".local/share/pnpm",
  YARN_GLOBAL_FOLDER: ".yarn/berry",
  npm_config_cache: ".npm",
  GOMODCACHE: "go/pkg/mod",
};

/**
 * For set-up and the agent alike. The agent's new home hides logins that set-up wrote, but what set-up installed refers
 * to these folders: pnpm, for one, refuses to add to a node_modules that was linked from another store.
 */
export function packageStores(home = process.env.HOME): Environment {
  return home ? Object.fromEntries(Object.entries(STORES).map(([name, path]) => [name, join(home, path)])) : {};
}

/** Where `CI` is set, pnpm and Yarn refuse to bring the lock file in line with an edited package.json. */
function withUnfrozenLocks(env: Environment, workspace: string): Environment {
  const has = (file: string) => existsSync(join(workspace, file));
  // No variable of pnpm's own turns that off.
  const { CI, ...outsideCi } = env;
  if (has("pnpm-lock.yaml")) return outsideCi;
  return has("yarn.lock") ? { ...env, YARN_ENABLE_IMMUTABLE_INSTALLS: "false" } : env;
}

export function agentEnvironment(options: {
  assignment: Assignment;
  exported: Environment;
  workspace: string;
  home: string;
}): Environment {
  const { assignment, exported, workspace, home } = options;
  const inherited = withUnfrozenLocks(inheritedEnvironment(), workspace);
  const installed = assignment.setup?.commands.length ? packageStores() : {};
  // `cargo` finds its toolchain through the home too, whether set-up or the runner's image installed it.
  const toolchains: Environment = inherited.HOME ? { RUSTUP_HOME: join(inherited.HOME, ".rustup") } : {};
  return { ...toolchains, ...inherited, ...GIT_IDENTITY, ...installed, ...assignment.env, ...exported, HOME: home };
}

/** Puts first on the PATH what set-up installed in a folder of the workspace, and in each folder above it. */
export function withProjectPrograms(env: Environment, workspace: string, directory = "."): Environment {
  const folders = directory.split("/").map((_, up, parts) => join(workspace, ...parts.slice(0, parts.length - up)));
  const programs = [...folders, workspace].flatMap((folder) => [
    join(folder, ".venv/bin"),
    join(folder, "node_modules/.bin"),
  ]);
  return { ...env, PATH: [...new Set(programs), env.PATH].filter(Boolean).join(delimiter) };
}
