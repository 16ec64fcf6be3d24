import { expect, test } from "vitest";
import { readGo, readJunit, readUnittest } from "../../../action/proof/reports.ts";
import { outcomeOf } from "../../../action/proof/run-tests.ts";
import { runnerOf } from "../../../action/proof/runners.ts";
import { isInert } from "../../../app/features/proof/inert.ts";
import { judgeProof } from "../../../app/features/proof/judge.ts";
import { planProof } from "../../../app/features/proof/plan.ts";
import { PROOF_KEYS } from "../../../app/features/proof/types.ts";
import { proveChange } from "./bench.ts";

const plan = (paths, tdd = {}) =>
  planProof(
    paths.map((path) => ({ path, status: "changed", onlyMoved: false })),
    PROOF_KEYS.tdd.parse(tdd),
  );

test.each([
  { paths: ["README.md", "docs/a.py", "uv.lock", ".gitignore", "api/pyproject.toml"], source: [] },
  { paths: ["mkdocs.yml", "benchmarks/a.py", "src/a.bench.ts", "go.mod", "Cargo.toml", "Makefile"], source: [] },
  { paths: ["a.py", "tests/conftest.py", "tests/data/a.json"], source: ["a.py"] },
  { paths: ["templates/a.html", "docs/solutions/a.md"], tdd: { exempt: [] }, source: ["templates/a.html"] },
  { paths: ["migrations/1.py"], tdd: { exempt: ["migrations/**"] }, source: [] },
])("of $paths, $source needs a test", ({ paths, tdd, source }) => {
  expect(plan(paths, tdd).claims.flatMap((claim) => claim.source)).toEqual(source);
});

test("pytest is given only Python", () => {
  const { brief, unrunnable } = plan(["a.py", "test_a.py", "web/a.test.ts", "a_test.go"]);
  expect(brief.suites).toEqual([{ command: "pytest", tests: ["test_a.py"] }, { tests: ["web/a.test.ts"] }]);
  expect(unrunnable).toEqual(["a_test.go"]);
});

test("a Rust file may hold its own tests, whatever starts Cargo", () => {
  expect(plan(["src/lib.rs"], { command: "make test" }).claims).toEqual([{ source: ["src/lib.rs"], suites: [0] }]);
});

test("each project proves its own source, and any may prove what is shared", () => {
  const projects = [
    { paths: ["api"], directory: "api" },
    { paths: ["web/**"], command: "jest" },
  ];
  const { brief, claims } = plan(["api/a.py", "api/test_a.py", "web/a.ts", "shared.json"], { projects });
  expect(brief.suites).toEqual([{ command: "pytest", directory: "api", tests: ["api/test_a.py"] }]);
  expect(claims.map(({ suites }) => suites)).toEqual([[0], [], [0]]);
});

test.each([
  ["passed", "failed", "proved"],
  ["passed", "timed-out", "proved"],
  ["passed", "passed", "unproved"],
  ["passed", "empty", "unproved"],
  ["passed", "broken", "broken"],
  ["passed", undefined, "broken"],
  ["broken", "failed", "broken"],
  ["failed", "failed", "failing"],
  ["empty", "failed", "failing"],
])("%s on the head and %s on the base is %s", (head, base, kind) => {
  const suites = [{ head: { outcome: head }, base: base && { outcome: base } }];
  expect(judgeProof(plan(["a.py", "test_a.py"]), { suites }).kind).toBe(kind);
});

test("a proof that leaves out a suite proves nothing", () => {
  expect(judgeProof(plan(["a.py", "test_a.py"]), { suites: [] }).kind).toBe("broken");
});

test.each([
  ["exited with status 2", "E   ModuleNotFoundError: No module named 'stock'", "failed"],
  ["exited with status 1", "/usr/bin/python3: No module named pytest", "broken"],
  ["exited with status 127", "pytest: command not found", "broken"],
  ["was ended by SIGKILL", "", "broken"],
  ["exited with status 139", "Segmentation fault", "broken"],
  ["exited with status 5", "no tests ran", "empty"],
])("a pytest that %s saying %j has the outcome %s", (how, output, outcome) => {
  expect(outcomeOf({ command: "pytest", how, output })).toBe(outcome);
});

test.each([
  [{ scripts: { test: "vitest" } }, "vitest run"],
  [{ scripts: { test: "jest" }, devDependencies: { vitest: "4" } }, "jest --ci --runTestsByPath"],
  [{ scripts: { test: "node --import tsx --test test/" } }, "node --import tsx --test"],
  [{ devDependencies: { mocha: "11" } }, "mocha"],
  [{ scripts: { test: "make" } }, undefined],
])("the runner of %j is %s", (manifest, command) => {
  expect(runnerOf(JSON.stringify(manifest))).toBe(command);
});

const SHELL = { command: "sh", tests: ["*.t"] };

test.each([
  { name: "an added file", edits: { "new/b": "1", "-a $(exit 9).t": "test -d new" }, kind: "proved" },
  { name: "a deleted file", edits: { a: null, "a.t": "test ! -e a" }, kind: "proved" },
  { name: "a test that ignores the change", edits: { a: "2", "a.t": "true" }, kind: "unproved" },
  { name: "a test that passes only once", edits: { a: "2", "a.t": "mkdir once" }, kind: "failing" },
  { name: "a built copy", edits: { a: "2", "a.t": "grep 2 built" }, tdd: { prepare: "cp a built" }, kind: "proved" },
  { name: "a missing runner", edits: { a: "2", "a.t": "" }, tdd: { command: "./absent" }, kind: "broken" },
])("running the tests of $name finds it $kind", async ({ edits, tdd, kind }) => {
  expect((await proveChange({ base: { a: "1" }, edits, tdd: { ...SHELL, ...tdd } })).kind).toBe(kind);
});

test("names decide where there are any, though the base's run failed", () => {
  const suite = { head: { outcome: "passed" }, base: { outcome: "failed" } };
  const kindWith = (proving) => judgeProof(plan(["a.py", "test_a.py"]), { suites: [{ ...suite, proving }] }).kind;
  expect([kindWith([]), kindWith(["test_a"])]).toEqual(["unproved", "proved"]);
});

test.each([
  ["a.py", 'def a():\n    "One."\n    return 1\n', "One", "Two", true],
  ["a.ts", "/** One. */ export const a = 1;", "One", "Two", true],
  ["a.py", '__version__ = "1.0"\n', "1.0", "1.1", true],
  ["a.py", 'MIN_VERSION = "1.0"\n', "1.0", "1.1", false],
  ["a.rs", "fn a() {}\n#[cfg(test)]\nmod tests { fn one() {} }\n", "one", "two", true],
  ["a.go", "package a\nconst a = 1\n", "1", "2", false],
])("in %s, %j with %s changed to %s needs no test: %s", async (path, before, from, to, inert) => {
  expect(await isInert(path, { before, after: before.replace(from, to) })).toBe(inert);
});

test.each([
  [readJunit, '<a><testcase name="t"><error message="collection failure"/></testcase></a>', []],
  [readGo, ["x--- SKIP: TestA/b (0.00s)", "ok  \tshop\t0.1s"], ["shop TestA/b skipped"]],
  [readUnittest, ["test_a (m.C.test_a)", "Its docstring. ... FAIL"], ["m.C test_a failed"]],
])("%o reads %j", (read, report, expected) => {
  expect(read(report).map(({ group, name, status }) => `${group} ${name} ${status}`)).toEqual(expected);
});
