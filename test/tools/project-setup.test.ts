// What `legion init` writes, run by the real action with the real package managers. Every package is a local file.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { answer, ROOT, runAction, temporaryFolder } from "../action/harness.ts";
import { folderWith, git, legion, repositoryWith } from "../cli/legion.ts";
import { requireProgram } from "../support/tools.ts";

const pathWith = (program) => [dirname(requireProgram(program)), process.env.PATH].join(delimiter);

/** Locks the project, runs `legion init`, and has an agent run `work` and then the test command. */
async function workIn({ files, lock, lockFile, env, work = "true", tests }) {
  const cwd = repositoryWith(files);
  execFileSync("sh", ["-c", lock], { cwd, env: { ...env, HOME: temporaryFolder() }, stdio: "pipe" });
  await legion(["init", "--app-url", "https://legion.example.com", "--source", "acme/legion@v1"], { cwd });
  const { setup, tdd } = parse(readFileSync(join(cwd, ".github/legion.yml"), "utf8"));
  const { PATH, ...settings } = env;
  return runAction({
    files: { ...files, [lockFile]: readFileSync(join(cwd, lockFile), "utf8") },
    env: { PATH, CI: "true" },
    run: `${work} && ${tdd.command} ${tests} && ${answer()}`,
    // The first command downloads the package manager, which the test tools hold already.
    assignment: { env: settings, setup: { commands: setup.slice(1), env: {}, secrets: [] } },
  });
}

test("an agent adds packages with pnpm, by command and by editing package.json", async () => {
  const library = (name) => ({
    [`vendor/${name}/package.json`]: JSON.stringify({ name, version: "1.0.0" }),
    [`vendor/${name}/index.js`]: "",
  });
  const { report, log, changes } = await workIn({
    files: {
      "package.json": JSON.stringify({ scripts: { test: "node --test" }, dependencies: { a: "file:vendor/a" } }),
      ".npmrc": "offline=true\nupdate-notifier=false\n",
      "cart.test.js": 'require("a"), require("b"), require("c");',
      ...Object.assign({}, ...["a", "b", "c"].map(library)),
    },
    lock: "pnpm install --lockfile-only",
    lockFile: "pnpm-lock.yaml",
    env: { PATH: pathWith("pnpm") },
    work: "pnpm add file:vendor/b && npm pkg set dependencies.c=file:vendor/c && pnpm install",
    tests: "cart.test.js",
  });
  expect(report.outcome, log).toBe("finished");
  expect(Object.keys(changes)).toEqual(["package.json", "pnpm-lock.yaml"]);
});

const PACK = `
import importlib.metadata, sys, zipfile
for name in ["pytest", "pluggy", "iniconfig", "packaging", "pygments"]:
    package = importlib.metadata.distribution(name)
    with zipfile.ZipFile(f"{sys.argv[1]}/{name}-{package.version}-py3-none-any.whl", "w") as wheel:
        for file in package.files:
            if ".." not in file.parts and file.suffix != ".pyc" and file.name != "direct_url.json":
                wheel.write(file.locate(), str(file))
`;

/** uv with no index, and the test tools' own pytest as wheels. */
function offlineUv() {
  const wheels = folderWith();
  execFileSync(join(dirname(requireProgram("pytest")), "python"), ["-c", PACK, wheels]);
  const config = folderWith({ "uv.toml": `offline = true\nno-index = true\nfind-links = ["${wheels}"]\n` });
  return { PATH: pathWith("uv"), UV_CONFIG_FILE: join(config, "uv.toml") };
}

const project = (name, rest = "") => `[project]\nname = "${name}"\nversion = "1"\nrequires-python = ">=3.10"\n${rest}`;
const TEST = "import cart\n\ndef test_cart(): pass\n";

test.each([
  ["a flat layout", { "pyproject.toml": project("shop"), "cart.py": "" }],
  [
    "a workspace",
    {
      "pyproject.toml": project(
        "shop",
        '[dependency-groups]\ntest = ["pluggy"]\n[tool.uv.workspace]\nmembers = ["libs/*"]',
      ),
      "libs/cart/pyproject.toml": project(
        "cart",
        '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"',
      ),
      "libs/cart/src/cart/__init__.py": "",
    },
  ],
])("with uv, the tests of %s import its code", async (_, files) => {
  const { report, log, changes } = await workIn({
    files: { ...files, "tests/test_cart.py": TEST },
    lock: "uv lock",
    lockFile: "uv.lock",
    env: offlineUv(),
    work: "uv add iniconfig && python -c 'import iniconfig'",
    tests: "tests/test_cart.py",
  });
  expect(report.outcome, log).toBe("finished");
  expect(Object.keys(changes)).toEqual(["pyproject.toml", "uv.lock"]);
});

test("the replay bench merges a sound commit once it has given its reason, and fails a broken one", () => {
  const version = (value, expected) => ({
    "price.js": `exports.price = ${value};\n`,
    "price.test.js": `require("node:assert").equal(require("./price.js").price, ${expected});\n`,
  });
  const cwd = repositoryWith({
    "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
    ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
    ".github/workflows/ci.yml": "on: pull_request\njobs: {test: {runs-on: any, steps: [{run: npm test}]}}\n",
    ...version(1, 1),
  });
  const commits = { Raise: version(2, 2), Break: version(3, 4) };
  for (const [subject, files] of Object.entries(commits)) {
    git(cwd, `--work-tree=${folderWith(files)}`, "add", ...Object.keys(files));
    git(cwd, "commit", "--message", subject);
  }
  const { stdout, status } = spawnSync(process.execPath, [join(ROOT, "test/bench/run.js"), "replay", cwd], {
    encoding: "utf8",
  });
  const outcomes = Array.from(stdout.matchAll(/^ {4}(\w+) .* (\w+)$/gm), ([, outcome, subject]) => [subject, outcome]);
  expect(Object.fromEntries(outcomes), stdout).toEqual({ Raise: "merged", Break: "failed" });
  expect(stdout).toContain("tdd: A reason is needed");
  expect(status).toBe(1);
}, 300_000);
