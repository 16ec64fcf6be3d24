import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configJsonSchema } from "../../../app/config/json-schema.ts";
import { PERMISSIONS } from "../../../app/features/onboarding/permissions.ts";
import { propose } from "../../../app/features/onboarding/proposal.ts";
import { findChecks } from "../../../app/features/onboarding/required-checks.ts";
import { repositoryOfRemote, sourceOfCheckout } from "../../../app/features/onboarding/source.ts";
import { FEATURES } from "../../../app/features.ts";
import { folderWith, git, repositoryWith } from "../../cli/legion.ts";
import { parseConfig } from "../../support/product.ts";
import { PROJECTS } from "./projects.ts";

const fitsSchema = new Ajv({ strict: false, validateFormats: false }).compile(configJsonSchema(FEATURES));
const PYTHON = ["ruff", "pyright", "pytest"];

test.each([
  {
    name: "uv",
    files: PROJECTS.uv,
    setup: "uv sync --locked",
    tdd: "uv run --with pytest python -m pytest",
    checks: PYTHON,
    supplied: true,
  },
  {
    name: "Poetry",
    files: PROJECTS.poetry,
    setup: "poetry install --no-interaction",
    tdd: "poetry run python -m pytest",
    checks: PYTHON,
    supplied: true,
  },
  { name: "pnpm workspace", files: PROJECTS.pnpm, setup: "pnpm install --frozen-lockfile", checks: ["lint", "test"] },
  { name: "empty", files: {}, without: ["checks", "tdd"] },
  {
    name: "untested pip",
    files: { "requirements.txt": "" },
    setup: "pip install -r requirements.txt",
    checks: ["ruff", "pyright"],
    supplied: true,
    without: ["tdd"],
  },
  {
    name: "npm",
    files: { "package.json": '{"scripts":{"test":"jest"}}', "package-lock.json": "", "a.test.js": "" },
    setup: "npm ci",
    tdd: "npx jest --ci --runTestsByPath",
    without: ["checks"],
  },
  {
    name: "broken Node",
    files: { "package.json": "{" },
    setup: "npm install --no-package-lock",
    without: ["checks", "tdd"],
  },
  ...[
    ["Go", ["go.mod", "a_test.go"], "go test ./...", "go mod download"],
    ["Rust", ["Cargo.toml", "a/Cargo.toml", "a/src/lib.rs"], "cargo test --workspace", "cargo fetch"],
    ["Maven", ["pom.xml", "src/test/java/ATest.java"], "mvn -B test", "mvn -B --fail-never dependency:go-offline"],
    [
      "Gradle",
      ["build.gradle.kts", "gradlew", "a/src/test/java/ATest.java"],
      "./gradlew test",
      "./gradlew --no-daemon testClasses || true",
    ],
  ].map(([name, paths, tdd, setup]) => ({
    name: `${name} with tests`,
    files: Object.fromEntries(paths.map((path) => [path, ""])),
    setup,
    tdd,
    without: ["checks"],
  })),
  {
    name: "Go",
    files: { "go.mod": "" },
    reported: [
      { name: "ci: #1", app: "buildkite" },
      { name: "a, b", app: "x" },
    ],
    setup: "go mod download",
    checks: [
      { name: "ci: #1", app: "buildkite" },
      { name: "a, b", app: "x" },
    ],
    without: ["tdd"],
  },
])("the proposal fits: $name", ({ files, reported = [], setup, tdd, checks, supplied, without = [] }) => {
  const survey = { paths: Object.keys(files), files, reported };
  const { config, workflows } = propose(survey, { appUrl: "https://legion.example.com", source: "acme/legion@v1" });
  const written = parse(config.text);
  const parsed = parseConfig(config.text);
  expect(parsed.ok).toBe(true);
  expect(fitsSchema(written)).toBe(true);
  expect(written.setup).toEqual(setup && expect.arrayContaining([setup]));
  expect(written.tdd?.command).toBe(tdd);
  expect(written.checks?.required).toEqual(checks);
  expect(["checks", "tdd"].filter((step) => !parsed.config.pipeline.includes(step))).toEqual(without);
  expect(workflows).toHaveLength(supplied ? 2 : 1);
});

test.each([
  ["on: pull_request\njobs: {a: {}, b: {name: Unit tests}}", ["a", "Unit tests"]],
  ["on: {pull_request: null}\njobs: {a: {if: 'always()'}, b: {if: false}}", ["a"]],
  ["on: {pull_request: {paths: [src]}}\njobs: {a: {}}", []],
  ["on: {pull_request: {types: [closed]}}\njobs: {a: {}}", []],
  ["on: {push: {branches: [main]}}\njobs: {a: {}}", []],
  ["on: pull_request\njobs: {ci: {uses: acme/legion/.github/workflows/python-checks.yml@v1}}", PYTHON],
  ["on: pull_request\njobs: {ci: {uses: ./.github/workflows/ci.yml}}", []],
  ["on: {pull_request: {branches: [release/*]}}\njobs: {a: {}}", []],
  ["on: {pull_request: {branches: [release/*, main]}}\njobs: {a: {}}", ["a"]],
  ["on: {pull_request: {branches: ['**', '!main']}}\njobs: {a: {}}", []],
  ["on: {pull_request: {branches-ignore: ma*}}\njobs: {a: {}}", []],
  ["on: pull_request\njobs: {c: {needs: b}, b: {needs: [a]}, a: {if: false}, d: {needs: a, if: always()}}", ["d"]],
  ["on: pull_request\njobs: {b: {needs: a}, a: {}, c: {needs: c}}", ["b", "a"]],
  ["on: *nothing", []],
])("the checks that every pull request gets from %j", (text, names) => {
  const { checks } = findChecks({
    paths: [],
    files: { ".github/workflows/ci.yml": text },
    reported: [],
    defaultBranch: "main",
  });
  expect(checks.filter(({ paths }) => !paths).map(({ name }) => name)).toEqual(names);
});

test.each([
  ["", true],
  ["setup: uv sync\nlimits:\nroles: {reviewers: [a]}", true],
  ["pipeline: [implement, {review: {rounds: 2}}, {step: audit, skill: audit}, merge]", true],
  ["pipeline: [implement, {step: review, rounds: 2}]\nroutes: {quick: [implement]}", true],
  ["pipeline: [implemnt]", false],
  ["routes: {quick: [implemnt]}", false],
  ["pipeline: [{review: {rouns: 2}}]", false],
  ["limits: {worker: 2}", false],
])("an editor's verdict on %j is %s", (text, valid) => {
  expect(fitsSchema(parse(text))).toBe(valid);
});

test.each([
  ["git@github.com:acme/legion.git", "acme/legion"],
  ["https://user:token@git.example.com/acme/legion/", "acme/legion"],
  ["ssh://git@git.example.com:22/acme/legion.js.git", "acme/legion.js"],
  ["/srv/acme/legion", undefined],
  ["file:///acme/legion", undefined],
])("the remote %s names %s", (remote, name) => {
  expect(repositoryOfRemote(remote)).toBe(name);
});

test("Legion's source is its own remote at a commit that is there, and is never made up", async () => {
  const dir = repositoryWith({ "node_modules/legion/a": "" });
  git(dir, "remote", "add", "origin", "git@github.com:acme/legion.git");
  expect(await sourceOfCheckout(dir)).toBeUndefined();
  const pushed = git(dir, "rev-parse", "HEAD");
  git(dir, "update-ref", "refs/remotes/origin/HEAD", pushed);
  git(dir, "commit", "--allow-empty", "--message", "Local");
  expect(await sourceOfCheckout(dir)).toBe(`acme/legion@${pushed}`);
  expect(await sourceOfCheckout(`${dir}/node_modules/legion`)).toBeUndefined();
  expect(await sourceOfCheckout(folderWith())).toBeUndefined();
});

test("the manual lists the permissions that the manifest asks for", () => {
  const page = readFileSync("docs/installing.md", "utf8");
  const rows = Array.from(
    page.matchAll(/^\| ([\w ]+?) +\| (read|write) +\|(.*)\|$/gm),
    ([, title, access, events]) => ({
      title,
      access,
      events: events.match(/\w+/g) ?? [],
    }),
  );
  expect(rows).toEqual(PERMISSIONS.map(({ title, access, events }) => ({ title, access, events })));
});
