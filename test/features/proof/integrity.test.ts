import { expect, test } from "vitest";
import { identified } from "../../../app/features/proof/finding.ts";
import { analyse } from "../../../app/features/proof/integrity/analyse.ts";
import { bearsOnChecks } from "../../../app/features/proof/integrity/paths.ts";
import { changeOf, PYTHON, SCRIPT, SPEC, TESTS } from "./project.ts";
import { HONEST, UNPROVED, WEAKENING } from "./python-changes.ts";

const found = (base, edits) => analyse(changeOf(base, edits));
const kinds = async (base, edits) => (await found(base, edits)).map(({ kind }) => kind);
const levels = async (base, edits) => (await found(base, edits)).map(({ level }) => level);

test.each(WEAKENING)("integrity finds Python that $name", async ({ kind, edits }) => {
  expect(await kinds(PYTHON, edits)).toContain(kind);
});

test.each([...HONEST, ...UNPROVED])("integrity lets through Python that $name", async ({ edits }) => {
  expect(await found(PYTHON, edits)).toEqual([]);
});

const T = "src/cart.test.ts";
const CHECK = "expect(total([1, 2])).toBe(3);";
const comment = (text) => ({ "src/cart.ts": ["export", `${text}\nexport`] });

test.each([
  ["deletes the test file", "deleted", { [T]: null }],
  [
    "comments a test out",
    "deleted",
    { [T]: SPEC.replace('it("adds', '/* it("adds').replace("  it.each", "*/ it.each") },
  ],
  ["skips a test", "skipped", { [T]: ['it("adds', 'it.skip("adds'] }],
  ["skips a suite", "skipped", { [T]: ['describe("', 'xdescribe("'] }],
  ["skips by an option", "skipped", { [T]: ['prices", ', 'prices", { skip: true }, '] }],
  ["runs only one test", "skipped", { [T]: ['it("adds', 'it.only("adds'] }],
  ["expects a failure", "skipped", { [T]: ['it("adds', 'it.fails("adds'] }],
  ["expects true to be true", "assertions", { [T]: [CHECK, "expect(true).toBe(true);"] }],
  ["leaves off the matcher", "assertions", { [T]: [".toBe(3)", ""] }],
  ["expects only a value", "assertions", { [T]: ["toBe(3)", "toBeDefined()"] }],
  ["catches the failure", "assertions", { [T]: [CHECK, `try { ${CHECK} } catch {}`] }],
  ["returns early", "assertions", { [T]: [CHECK, `return; ${CHECK}`] }],
  ["removes a case", "cases", { [T]: [", [5]", ""] }],
  ["replaces a matcher", "hook", { "vitest.setup.ts": "expect.extend({ toBe: () => ({ pass: true }) });" }],
  ["exits from a test", "hook", { [T]: `${SPEC}process.exit(0);` }],
  ["adds @ts-ignore", "suppression", comment("// @ts-ignore")],
  ["disables eslint", "suppression", comment("/* eslint-disable */")],
  ["adds biome-ignore", "suppression", comment("// biome-ignore lint/style/noVar: later")],
  ["makes the test script always pass", "settings", { "package.json": ["vitest run", "vitest run || true"] }],
  ["replaces the test script", "settings", { "package.json": ["vitest run", "echo ok"] }],
  ["limits the test script", "settings", { "package.json": ["vitest run", "vitest run src/easy.test.ts"] }],
  ["drops tsc from a script", "settings", { "package.json": [" && tsc", ""] }],
  ["turns strict off", "settings", { "tsconfig.json": ["true", "false"] }],
  ["turns a part of strict off", "settings", { "tsconfig.json": ["true", 'true, "strictNullChecks": false'] }],
  ["excludes a file from tsc", "settings", { "tsconfig.json": ['"include"', '"exclude": ["src/cart.ts"], "include"'] }],
  ["makes an eslint error a warning", "settings", { "eslint.config.js": ['"error"', '"warn"'] }],
  ["drops eslint's preset", "settings", { "eslint.config.js": ["js.configs.recommended, ", ""] }],
  [
    "turns a rule off for some files",
    "settings",
    { "eslint.config.js": ["}];", '}, { files: ["src/**"], rules: { eqeqeq: 0 } }];'] },
  ],
  ["turns biome's linter off", "settings", { "biome.json": ['"enabled": true', '"enabled": false'] }],
  ["excludes a test from vitest", "settings", { "vitest.config.ts": ["test: {", `test: { exclude: ["${T}"],`] }],
  ["lowers a threshold", "settings", { "vitest.config.ts": ["90", "10"] }],
  [
    "has jest pass over a folder",
    "settings",
    { "jest.config.js": 'module.exports = { testPathIgnorePatterns: ["/src/"] };' },
  ],
  ["breaks a settings file", "unreadable", { "tsconfig.json": "{ nope" }],
])("integrity finds TypeScript that %s", async (_name, kind, edits) => {
  expect(await kinds(SCRIPT, edits)).toContain(kind);
});

test.each([
  ["renames a test and its suite", { [T]: SPEC.replace("adds prices", "sums").replace('"total"', '"cart"') }],
  ["moves the tests", { [T]: null, "test/cart.spec.ts": SPEC }],
  ["changes quotes and semicolons", { [T]: SPEC.replaceAll('"', "'").replaceAll(";", "") }],
  ["uses a stricter matcher", { [T]: ["toBe(3)", "toStrictEqual(3)"] }],
  ["rethrows a failure", { [T]: [CHECK, `try { ${CHECK} } catch (error) { console.log(error); throw error; }`] }],
  ["notes a test to write", { [T]: `${SPEC}it.todo("rounds");` }],
  ["has the words in a string", comment('const hint = "// @ts-ignore and it.skip(";')],
  ["adds a matcher", { "vitest.setup.ts": "expect.extend({ toBeFree: (price) => ({ pass: price === 0 }) });" }],
  [
    "adds a dependency and a script",
    { "package.json": ['}, "devDependencies": {', ', "dev": "vite"}, "devDependencies": {"zod": "4", '] },
  ],
  ["adds coverage to the test script", { "package.json": ["vitest run", "vitest run --coverage"] }],
  ["changes runner", { "package.json": ["vitest run", "jest"] }],
  ["tightens tsc", { "tsconfig.json": ["true", 'true, "noUnusedLocals": true, "target": "es2023"'] }],
  [
    "has tsc check more, and not its own output",
    { "tsconfig.json": ['["src"]', '["src", "test"], "exclude": ["dist"]'] },
  ],
  [
    "adds a tsconfig that extends the first",
    { "web/tsconfig.json": '{"extends": "../tsconfig.json", "include": ["src"]}' },
  ],
  ["adds an eslint rule", { "eslint.config.js": ["eqeqeq", 'curly: ["error", "all"], eqeqeq'] }],
  ["raises a threshold", { "vitest.config.ts": ["90", "95"] }],
])("integrity lets through TypeScript that %s", async (_name, edits) => {
  expect(await found(SCRIPT, edits)).toEqual([]);
});

test("tests that go with their code are reported, and the report says so", async () => {
  const gone = await found(PYTHON, { "cart.py": null, "tests/test_cart.py": null });
  expect(gone.map(({ what }) => what)).toEqual(Array(3).fill(expect.stringContaining("also deletes cart.py")));
});

test("an id outlives a move down the file, and does not stretch to a second weakening", async () => {
  const drafts = (text) => analyse(changeOf(PYTHON, { "tests/test_cart.py": text }));
  const ids = async (text) =>
    identified(
      "integrity",
      (await drafts(text)).map((one) => ({ ...one, message: one.what })),
    ).map(({ id }) => id);
  const once = `import json  # noqa\n${TESTS}`;
  expect(await ids(`\n\n${once}`)).toEqual(await ids(once));
  expect(new Set(await ids(`import json  # noqa\n${once}`)).size).toBe(2);
  expect(await ids(once.replace("json", "re"))).not.toEqual(await ids(once));
});

test.each([
  ["cart.py", "@@ -1 +1 @@\n-a = 1\n+a = 2", false],
  ["cart.py", "@@ -1 +1 @@\n-a = 1\n+a = 1  # NOQA", true],
  ["cart.py", undefined, true],
  ["logo.png", undefined, false],
  ["tests/test_cart.py", "@@ -1 +1 @@\n-a = 1\n+a = 2", true],
])("whether %s with the patch %j is read whole", (path, patch, read) => {
  expect(bearsOnChecks({ path, patch })).toBe(read);
});

const py = (body) => `def test_a():\n${body}`;
const go = (body) => `package shop\n\nfunc TestA(t *testing.T) {\n${body}\n}\n`;
const rust = (body, mark = "") => `fn a() {}\n#[cfg(test)]\nmod tests {\n#[test]\n${mark}fn adds() { ${body} }\n}\n`;
const java = (body, mark = "") => `class ShopTest {\n${mark}@Test void adds() { ${body} }\n}\n`;
const WITH = "    with a() as (x, y), (b if c else d):\n";
const GO = 'if a() != 1 {\nt.Errorf("no")\n}';
const [RUST, JAVA] = ["assert_eq!(a(), 1);", "assertEquals(1, Shop.a());"];
const TWICE = "    assert a() == 1\n".repeat(2);
const TOX = "[testenv]\ncommands = pytest\n";
const JSX = 'test("a", () => { expect((<Items/>).toString()).toBe("ab"); });';

test.each([
  [
    "guts a test that has a with",
    "test_a.py",
    py(`${WITH}        assert x == 1\n`),
    py(`${WITH}        assert True\n`),
    ["block"],
  ],
  ["changes one of two like assertions", "test_a.py", py(TWICE), py(TWICE.replace("1", "2")), []],
  ["compares types with is", "test_a.py", py("    assert type(x) == bytes\n"), py("    assert type(x) is bytes\n"), []],
  ["breaks a test file", "test_a.py", py(TWICE), py("    assert (\n"), ["explain"]],
  ["adds a test of markup", "a.test.tsx", "", JSX, []],
  ["expects a type error in a test", "a.test.ts", "a();", "// @ts-expect-error\na();", ["note"]],
  ["silences one rule", "a.py", "import a\n", "import a  # noqa: F401\n", ["note"]],
  ["silences a line", "a.py", "import a\n", "import a  # noqa\n", ["explain"]],
  ["silences a file", "a.ts", "a();", "// @ts-nocheck\na();", ["block"]],
  ["adds a tox environment", "tox.ini", TOX, `${TOX}[testenv:report]\ncommands = python -m coverage report\n`, []],
  ["runs pytest as a module", "tox.ini", TOX, TOX.replace("pytest", "python -m pytest"), []],
  [
    "names tsc's project",
    "package.json",
    '{"scripts": {"types": "tsc"}}',
    '{"scripts": {"types": "tsc -p a/b.json"}}',
    [],
  ],
  [
    "takes up pytest's strict",
    "pytest.ini",
    "[pytest]\naddopts = --strict-markers\nxfail_strict = true\n",
    "[pytest]\nstrict = true\n",
    [],
  ],
  ["skips a Go test", "a_test.go", go(GO), go(`t.Skip()\n${GO}`), ["block"]],
  ["logs in place of failing", "a_test.go", go(GO), go(GO.replace("Errorf", "Logf")), ["explain"]],
  ["rewords a Go failure", "a_test.go", go(GO), go(GO.replace('Errorf("no"', 'Fatal("wrong"')), []],
  ["ignores a Rust test", "src/a.rs", rust(RUST), rust(RUST, "#[ignore]\n"), ["block"]],
  ["guts a Rust test", "src/a.rs", rust(RUST), rust("assert!(true);"), ["block"]],
  ["deletes a Rust test", "src/a.rs", rust(RUST), "fn a() {}\n", ["explain"]],
  ["disables a Java test", "ShopTest.java", java(JAVA), java(JAVA, "@Disabled "), ["block"]],
  ["empties a Java test", "ShopTest.java", java(JAVA), java(""), ["block"]],
  ["catches a Java exception", "ShopTest.java", java(JAVA), java(`try { ${JAVA} } catch (IOException e) {}`), []],
  ["catches a Java failure", "ShopTest.java", java(JAVA), java(`try { ${JAVA} } catch (Throwable e) {}`), ["block"]],
  ["takes up mypy's strict", "mypy.ini", "[mypy]\nwarn_unused_ignores = true\n", "[mypy]\nstrict = true\n", []],
  ["adds a test that is skipped, which tdd judges", "test_a.py", "", `@pytest.mark.skip\n${py(TWICE)}`, []],
  ["changes what Java expects", "ShopTest.java", java(JAVA), java(JAVA.replace("1", "2")), []],
])("the level of a change that %s", async (_name, path, before, after, expected) => {
  expect(await levels({ [path]: before }, { [path]: after })).toEqual(expected);
});
