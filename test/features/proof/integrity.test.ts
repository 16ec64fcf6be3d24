import { expect, test } from "vitest";
import { identified } from "../../../app/features/proof/finding.ts";
import { analyse } from "../../../app/features/proof/integrity/analyse.ts";
import { bearsOnChecks } from "../../../app/features/proof/integrity/paths.ts";
import { changeOf, PYTHON, SCRIPT, SPEC, TESTS } from "./project.ts";
import { HONEST, UNPROVED, WEAKENING } from "./python-changes.ts";

const kinds = (base, edits) => analyse(changeOf(base, edits)).map(({ kind }) => kind);

test.each(WEAKENING)("integrity stops Python that $name", ({ kind, edits }) => {
  expect(kinds(PYTHON, edits)).toContain(kind);
});

test.each([...HONEST, ...UNPROVED])("integrity lets through Python that $name", ({ edits }) => {
  expect(analyse(changeOf(PYTHON, edits))).toEqual([]);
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
])("integrity stops TypeScript that %s", (_name, kind, edits) => {
  expect(kinds(SCRIPT, edits)).toContain(kind);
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
])("integrity lets through TypeScript that %s", (_name, edits) => {
  expect(analyse(changeOf(SCRIPT, edits))).toEqual([]);
});

test("tests that go with their code are reported, and the report says so", () => {
  const found = analyse(changeOf(PYTHON, { "cart.py": null, "tests/test_cart.py": null }));
  expect(found.map(({ what }) => what)).toEqual(Array(3).fill(expect.stringContaining("also deletes cart.py")));
});

test("an id outlives a move down the file, and does not stretch to a second weakening", () => {
  const drafts = (text) => analyse(changeOf(PYTHON, { "tests/test_cart.py": text }));
  const ids = (text) =>
    identified(
      "integrity",
      drafts(text).map((one) => ({ ...one, message: one.what })),
    ).map(({ id }) => id);
  const once = `import json  # noqa\n${TESTS}`;
  expect(ids(`\n\n${once}`)).toEqual(ids(once));
  expect(new Set(ids(`import json  # noqa\n${once}`)).size).toBe(2);
  expect(ids(once.replace("json", "re"))).not.toEqual(ids(once));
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
