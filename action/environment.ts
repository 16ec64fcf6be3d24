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

export function agentEnvironment(options: {
  assignment: Assignment;
  exported: Environment;
  home: string;
}): Environment {
  const { assignment, exported, home } = options;
  const inherited = inheritedEnvironment();
  // The new home hides logins that set-up wrote, but Poetry and `pip install --user` keep packages in the old one.
  const installed: Environment =
    inherited.HOME && assignment.setup?.commands.length
      ? { XDG_CACHE_HOME: join(inherited.HOME, ".cache"), PYTHONUSERBASE: join(inherited.HOME, ".local") }
      : {};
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
