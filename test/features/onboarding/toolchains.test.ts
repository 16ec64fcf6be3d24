import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { isTelling } from "../../../app/features/onboarding/project.ts";
import { propose } from "../../../app/features/onboarding/proposal.ts";
import { folderWith } from "../../cli/legion.ts";

function proposed(all) {
  const files = Object.fromEntries(Object.entries(all).filter(([path]) => isTelling(path)));
  const { config, notes } = propose(
    { paths: Object.keys(all), files, reported: [] },
    { appUrl: "https://legion.example.com", source: "acme/legion@v1" },
  );
  return { ...parse(config.text), notes };
}

const ci = (steps, job = {}) => ({
  ".github/workflows/ci.yml": stringify({
    on: "pull_request",
    jobs: { test: { ...job, steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)) } },
  }),
});
const python = (text, files = {}) => ({ "pyproject.toml": `[project]\nname = "shop"\n${text}`, ...files });
const uv = (text, files) => python(text, { "uv.lock": "", ...files });
const node = (manifest, files = {}) => ({ "package.json": JSON.stringify(manifest), "a.test.js": "", ...files });
const pnpmLock = (version) => ({ "pnpm-lock.yaml": `lockfileVersion: '${version}'\n` });

test.each([
  ["a uv workspace", uv('[tool.uv.workspace]\nmembers = ["*"]'), "uv sync --locked --all-packages"],
  ["a group of tests", uv("[dependency-groups]\ndev = []\ntest = []\ndocs = []"), "uv sync --locked --group test"],
  ["pytest in an odd group", uv('[dependency-groups]\nqa = ["pytest>=8"]'), "uv sync --locked --group qa"],
  ["an extra of tests", uv("[project.optional-dependencies]\ntests = []"), "uv sync --locked --extra tests"],
  [
    "the flags of its CI",
    uv("[project.optional-dependencies]\ntest = []", ci(["uv sync --frozen --all-extras", "uv run pytest"])),
    "uv sync --frozen --all-extras",
  ],
  [
    "the Pythons of its CI",
    uv('requires-python = ">=3.9"', ci(["pytest"], { strategy: { matrix: { python: ["3.9", "3.12"] } } })),
    "uv sync --locked --python '>=3.9,<3.13'",
  ],
  ["a version of uv", uv('[tool.uv]\nrequired-version = "0.8.4"'), " uv==0.8.4 "],
  ["Poetry 1", { "pyproject.toml": "", "poetry.lock": '[metadata]\nlock-version = "2.0"' }, "'poetry<2'"],
  ["Poetry's Python", { "pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.11"' }, "--python '==3.11.*'"],
  [
    "an optional Poetry group",
    { "pyproject.toml": "[tool.poetry.group.test]\noptional = true" },
    "poetry install --no-interaction --with test",
  ],
  ["pip's extras", python("[project.optional-dependencies]\ntests = []\n[build-system]"), "pip install -e '.[tests]'"],
  ["pip's groups", python("[dependency-groups]\ntest = []"), "pip install --group test pytest"],
  ["an application", python(""), "uv pip install -r pyproject.toml"],
  ["a folder of requirements", { "app.py": "", "requirements/dev.txt": "" }, "pip install -r requirements/dev.txt"],
  [
    "tox's packages",
    { "setup.py": "", "tox.ini": "[testenv]\ndeps =\n  mock>=4\n  py38: old\ncommands = pytest\n" },
    "pip install pytest 'mock>=4'",
  ],
  ["pnpm's lock file 9", node({}, pnpmLock("9.0")), " pnpm@9 "],
  ["pnpm's lock file 6", node({}, pnpmLock("6.0")), " pnpm@8 "],
  [
    "its CI's pnpm",
    node({}, { ...pnpmLock("9.0"), ...ci([{ uses: "pnpm/action-setup@v4", with: { version: 10 } }]) }),
    " pnpm@10 ",
  ],
  [
    "pnpm 10's settings",
    node({}, { ...pnpmLock("9.0"), "pnpm-workspace.yaml": "onlyBuiltDependencies: []" }),
    " pnpm@10 ",
  ],
  ["Yarn 1", node({}, { "yarn.lock": "# yarn lockfile v1" }), " yarn@1 "],
  ["Yarn 3's lock file", node({}, { "yarn.lock": "__metadata:\n  version: 6\n" }), " @yarnpkg/cli-dist@3 "],
  ["a stray lock file", node({ packageManager: "npm@11.0.0" }, { "yarn.lock": "", "package-lock.json": "" }), "npm ci"],
  [
    "its CI's npm flags",
    node({}, { "package-lock.json": "", ...ci(["npm ci --legacy-peer-deps"]) }),
    "npm ci --legacy-peer-deps",
  ],
  [
    "its CI's submodules",
    node({}, { ".gitmodules": "", ...ci([{ uses: "actions/checkout@v6", with: { submodules: true } }]) }),
    "git submodule update --init --recursive",
  ],
])("set-up follows %s", (_, files, expected) => {
  const { setup } = proposed(files);
  if (/^[a-z]/.test(expected)) expect(setup).toContain(expected);
  else expect(setup.join("\n")).toContain(expected);
});

test.each([
  [
    { test: "TZ=UTC jest --coverage --config test/jest.js" },
    "TZ=UTC npx jest --ci --runTestsByPath --config test/jest.js",
  ],
  [
    { test: "npm run lint && npm run unit", unit: "c8 mocha -r ts-node/register 'test/*.ts'" },
    "npx mocha -r ts-node/register",
  ],
  [
    { test: "node --experimental-vm-modules node_modules/jest/bin/jest.js" },
    "NODE_OPTIONS='--experimental-vm-modules' npx jest --ci --runTestsByPath",
  ],
  [{ test: "node --import tsx --test test/*.ts" }, "node --import tsx --test"],
  [{ test: "npm run test" }, undefined],
])("the scripts %j give the test command %s", (scripts, command) => {
  const { tdd, pipeline = ["tdd"] } = proposed(node({ scripts }));
  expect(tdd?.command).toBe(command);
  expect(pipeline.includes("tdd")).toBe(command !== undefined);
});

test.each([
  ["a pretest script", node({ scripts: { pretest: "npm run build", build: "tsc", test: "ava" } }), true],
  ["a workspace's CI", node({ workspaces: ["*"], scripts: { build: "tsc" } }, ci(["npm run build", "npm test"])), true],
  ["a later step", node({ workspaces: ["*"], scripts: { build: "tsc" } }, ci(["npm test", "npm run build"])), false],
])("tests get a build first where the project's do: %s", (_, files, builds) => {
  const { setup, tdd } = proposed(files);
  expect(tdd?.prepare).toBe(builds ? "npm run build" : undefined);
  expect(setup.includes("npm run build")).toBe(builds);
});

test("init says that it does not install the Node that a project names", () => {
  expect(proposed(node({}, { ".nvmrc": "18\n" })).notes).toContainEqual(expect.stringContaining("names `18`"));
});

test.each([
  ["pnpm@8.10.2", "pnpm@10.4.1+sha512.ab", "pnpm@10.4.1"],
  ["yarn@3.8.0", "yarn@4.4.1", "@yarnpkg/cli-dist@4.4.1"],
])("set-up written for %s follows package.json to %s", (before, after, installed) => {
  const { setup } = proposed(node({ packageManager: before }));
  const cwd = folderWith(node({ packageManager: after }));
  const env = { PATH: process.env.PATH, RUNNER_TEMP: cwd, GITHUB_PATH: "path" };
  const said = execFileSync("sh", ["-c", `npm() { echo "$@"; }; ${setup[0]}`], { cwd, env, encoding: "utf8" });
  expect(said.trim().split(" ").at(-1)).toBe(installed);
});
