import { z } from "zod";

/** What is known of a repository, whether from GitHub or from a folder. */
export interface Survey {
  paths: string[];
  /** The text of each path that `isTelling`. */
  files: Record<string, string>;
  /** The checks that passed on each of its latest merged pull requests. */
  reported: FoundCheck[];
  /** A checkout may not know it. */
  defaultBranch?: string;
}

export interface FoundCheck {
  name: string;
  app: string;
}

export interface Toolchain {
  language: "Python" | "JavaScript" | "TypeScript" | "Go" | "Rust";
  manager: string;
  setup: string[];
  /** Whether it has tests that can be run file by file. */
  hasTests: boolean;
  /** Unset in a workspace, where the worker finds each package's own runner. */
  testCommand?: string;
}

const PYTHON_MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|Pipfile|(\w+[-_])?requirements([-_]\w+)?\.txt)$/;
const REQUIREMENTS = /^((dev|test)[-_])?requirements([-_](dev|test))?\.txt$/;
export const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;

export function isTelling(path: string): boolean {
  return path === "package.json" || PYTHON_MANIFEST.test(path) || WORKFLOW.test(path);
}

/** Those at the repository's root, Python first. */
export function toolchainsOf(survey: Survey): Toolchain[] {
  const plain = (manifest: string, toolchain: Omit<Toolchain, "hasTests">) =>
    survey.paths.includes(manifest) ? { ...toolchain, hasTests: false } : undefined;
  return [
    python(survey),
    node(survey),
    plain("go.mod", { language: "Go", manager: "Go modules", setup: ["go mod download"] }),
    plain("Cargo.toml", { language: "Rust", manager: "Cargo", setup: ["cargo fetch"] }),
  ].flatMap((toolchain) => toolchain ?? []);
}

function python(survey: Survey): Toolchain | undefined {
  const { paths, files } = survey;
  if (!paths.some((path) => PYTHON_MANIFEST.test(path) || /^[^/]+\.py$/.test(path))) return undefined;
  const project = files["pyproject.toml"] ?? "";
  const hasTests = paths.some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  const found = { language: "Python", hasTests } as const;
  if (paths.includes("uv.lock") || /^\[tool\.uv[\].]/m.test(project)) {
    const sync = paths.includes("uv.lock") ? "uv sync --locked" : "uv sync";
    // `--with` leaves a pinned pytest as it is, and supplies one where there is none.
    return { ...found, manager: "uv", setup: ["pipx install uv", sync], testCommand: "uv run --with pytest pytest" };
  }
  const viaTool = (tool: string, install: string) => ({
    setup: [`pipx install ${tool}`, `${tool} ${install}`, `${tool} run pip install pytest`],
    testCommand: `${tool} run pytest`,
  });
  if (paths.includes("poetry.lock") || /^\[tool\.poetry[\].]/m.test(project))
    return { ...found, manager: "Poetry", ...viaTool("poetry", "install --no-interaction") };
  if (paths.includes("Pipfile")) return { ...found, manager: "Pipenv", ...viaTool("pipenv", "install --dev") };
  return { ...found, manager: "pip", setup: pipSetup(survey), testCommand: "python -m pytest" };
}

function pipSetup({ paths, files }: Survey): string[] {
  const installable = paths.includes("setup.py") || /^\[(project|build-system)\]/m.test(files["pyproject.toml"] ?? "");
  const wanted = [
    ...paths.filter((path) => REQUIREMENTS.test(path)).map((path) => `-r ${path}`),
    ...(installable ? ["-e '.[dev,test]'"] : []),
  ];
  return [
    'python3 -m venv "$RUNNER_TEMP/venv" && echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"',
    ["pip install pytest", ...wanted].join(" "),
  ];
}

const Names = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({
  packageManager: z.string().catch(""),
  workspaces: z.unknown().optional(),
  scripts: z.object({ test: z.string() }).catch({ test: "" }),
  dependencies: Names,
  devDependencies: Names,
});

const RUNNERS = { vitest: "vitest run", jest: "jest --ci --runTestsByPath", mocha: "mocha", ava: "ava" };

function node({ paths, files }: Survey): Toolchain | undefined {
  const text = files["package.json"];
  if (text === undefined) return undefined;
  const manifest = Manifest.safeParse(jsonOrEmpty(text)).data ?? Manifest.parse({});
  const script = manifest.scripts.test;
  const runners = Object.entries(RUNNERS);
  const runner =
    runners.find(([name]) => script.split(/\s+/).includes(name)) ??
    runners.find(([name]) => name in manifest.devDependencies || name in manifest.dependencies);
  const native = /^(node --test|bun test)\b/.exec(script)?.[0];
  const isWorkspace = paths.includes("pnpm-workspace.yaml") || manifest.workspaces !== undefined;
  const { exec, ...manager } = nodeManager(paths, manifest.packageManager);
  return {
    language: paths.some((path) => /(^|\/)tsconfig\.json$/.test(path)) ? "TypeScript" : "JavaScript",
    ...manager,
    hasTests: paths.some((path) => /(\.(test|spec)|(^|\/)(test|__tests__)\/[^/]+)\.[cm]?[jt]sx?$/.test(path)),
    testCommand: isWorkspace ? undefined : (native ?? (runner && `${exec} ${runner[1]}`)),
  };
}

function nodeManager(paths: string[], declared: string): { manager: string; setup: string[]; exec: string } {
  const has = (...names: string[]) => names.some((name) => paths.includes(name));
  const frozen = (...locks: string[]) => (has(...locks) ? " --frozen-lockfile" : "");
  if (has("pnpm-lock.yaml", "pnpm-workspace.yaml") || declared.startsWith("pnpm@")) {
    const setup = ["npm install --global pnpm", `pnpm install${frozen("pnpm-lock.yaml")}`];
    return { manager: "pnpm", setup, exec: "pnpm exec" };
  }
  if (has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(declared))
    return { manager: "Yarn", setup: ["corepack enable", "yarn install --immutable"], exec: "yarn" };
  if (has("yarn.lock")) return { manager: "Yarn", setup: ["yarn install --frozen-lockfile"], exec: "yarn" };
  if (has("bun.lock", "bun.lockb"))
    return { manager: "Bun", setup: ["npm install --global bun", "bun install --frozen-lockfile"], exec: "bunx" };
  // A new lock file would end up in the agent's change.
  const install = has("package-lock.json", "npm-shrinkwrap.json") ? "npm ci" : "npm install --no-package-lock";
  return { manager: "npm", setup: [install], exec: "npx" };
}

function jsonOrEmpty(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}
