import { expect, test } from "vitest";
import { importsOf } from "../../../action/codebase/link.ts";
import { apiOf, usersOf } from "../../../action/codebase/queries.ts";
import { summaryOf } from "../../../action/codebase/summary.ts";
import { indexOf } from "./support.ts";

const empty = (paths) => Object.fromEntries(paths.map((path) => [path, ""]));

test.each([
  ["lists, aliases and one-liners", "import os, a as x; import b", ["a.py", "b.py"]],
  ["brackets and comments", "from p import (  # (a\n  m,  # b\n  other,\n)", ["p/__init__.py", "p/m.py"]],
  ["lazy imports", "lazy import a\nlazy from b import x", ["a.py", "b.py"]],
  ["a continued line", "from p \\\n  import m", ["p/m.py"]],
  ["nested imports", "def f():\n  try: import a\n  except E:\n    from b import x", ["a.py", "b.py"]],
  ["strings and comments", '"""\nimport a\n"""\n# import a\nx = r"\\"" + \'import a\'\nimport b', ["b.py"]],
  [
    "an f-string that holds its own quotes",
    'x = f"{d["""#"""]:\'>{w}} {{"\nimport b\ny = f"{d["import a"]}"',
    ["b.py"],
  ],
  ["words that only look like it", "important = a.imported\nimport_a = 1", []],
  ["an unclosed bracket", "import a\nx = (1,\nimport b", ["a.py", "b.py"]],
  ["Windows line ends", "\ufeffimport a\r\nfrom p import \\\r\n m\r\n", ["a.py", "p/m.py"]],
])("Python imports: %s", async (_, source, expected) => {
  const index = await indexOf({ ...empty(["a.py", "b.py", "p/__init__.py", "p/m.py"]), "main.py": source });
  expect(importsOf(index, "main.py")).toEqual(expected);
});

test.each([
  ["tests/test_x.py", "import app.core", ["src/app/core.py"]],
  ["tests/test_x.py", "from acme.billing import tax", ["libs/billing/src/acme/billing/tax.py"]],
  ["tests/test_x.py", "import helpers", ["tests/helpers.py"]],
  ["src/app/sub/x.py", "from .. import core\nfrom ..core import y\nfrom ...... import z", ["src/app/core.py"]],
  ["src/app/x.py", "import core, requests", []],
  ["scripts/x.py", "import logging", []],
])("Python layouts: %s with %j", async (path, source, expected) => {
  const layout = empty([
    ...["src/app/__init__.py", "src/app/core.py", "tests/helpers.py", "tests/fixtures/requests/__init__.py"],
    ...["libs/billing/pyproject.toml", "libs/billing/src/acme/billing/tax.py", "scripts/logging.py"],
  ]);
  expect(importsOf(await indexOf({ ...layout, [path]: source }), path)).toEqual(expected);
});

test("a Python file's API has signatures, and leaves out what is private or local", async () => {
  const index = await indexOf({
    "a.py": `import os
LIMIT: int = 3  # most
_hidden = 1
@cache
async def größe(
    unit: str = "m#:",  # why
    *rest,
) -> dict[str, int]:
    inner = 1
    def local(): ...
class Box(Base):
    width: int = 0
    def __init__(self, width): ...
    def _secret(self): ...
try:
    def guarded(): ...
except E:
    pass
if __name__ == "__main__":
    args = 1
`,
    "b.py": "__all__ = [\"one\"]\n__all__ += ('two',)\ndef one(): ...\ndef two(): ...\ndef three(): ...",
    "p/__init__.py": "import os\nfrom typing import Any\nfrom b import *\nfrom a import Box as Crate",
    "user.py": "from p import *\none()",
  });
  expect(apiOf(index, "a.py").toSorted((a, b) => a.line - b.line)).toMatchObject([
    { signature: "LIMIT: int = 3", line: 2 },
    { name: "größe", signature: 'async def größe(unit: str = "m#:", *rest) -> dict[str, int]', line: 5 },
    { signature: "class Box(Base)", members: ["width: int = 0", "def __init__(self, width)"] },
    { name: "guarded" },
  ]);
  expect(summaryOf(index).files["p/__init__.py"].exports).toEqual(["one", "two", "Crate"]);
  expect(usersOf(index, { symbol: "one" })).toEqual([{ path: "user.py", definedIn: "b.py" }]);
});

const WORKSPACE = {
  "tsconfig.base.json": '{ // aliases\n "compilerOptions": { "paths": { "@/*": ["./app/src/*"], }, }, }',
  "app/tsconfig.json": '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
  "app/tsconfig.app.json": '{ "extends": ["../tsconfig.base", "./tsconfig.app.json"] }',
  "app/package.json": '{ "imports": { "#lib/*": "./src/*.js" } }',
  "ui/package.json":
    '{ "name": "@acme/ui", "exports": { ".": { "import": "./dist/index.js" }, "./*": "./dist/*.js" } }',
  "old/package.json": '{ "name": "old", "main": "lib/start.js" }',
  ...empty([
    "app/src/a.ts",
    "app/src/b/index.tsx",
    "app/src/s.css",
    "ui/src/index.ts",
    "ui/src/button.tsx",
    "old/lib/start.js",
  ]),
};

test.each([
  [
    'import type { A } from "./a.js"; export * from "./b"; import "./s.css?raw"',
    ["app/src/a.ts", "app/src/b/index.tsx", "app/src/s.css"],
  ],
  ['const a = await import(`./a`); type B = import("./b").B', ["app/src/a.ts", "app/src/b/index.tsx"]],
  ['import old = require("old"); function f() { require("./a") }', ["app/src/a.ts", "old/lib/start.js"]],
  ['import "@/a"; import "#lib/b/index"', ["app/src/a.ts", "app/src/b/index.tsx"]],
  ['import "@acme/ui"; import "@acme/ui/button"', ["ui/src/button.tsx", "ui/src/index.ts"]],
  ['// import "./a"\nconst s = `require("./a")`; import "react"; import "../../../../a"', []],
  ['import { a } from "./a";\nfunction ( {', ["app/src/a.ts"]],
])("TypeScript imports: %j", async (source, expected) => {
  expect(importsOf(await indexOf({ ...WORKSPACE, "app/src/x.ts": source }), "app/src/x.ts")).toEqual(expected);
});

test("names are followed through barrels, aliases, namespaces, circles and CommonJS", async () => {
  const index = await indexOf({
    "sum.ts": `export function sum(a: number, /* more */ b = 1): number { return a + b; }
const half = (n: number): number => n / 2;
export { half as halve };
export default class Adder { private x = 1; add(n: number): void {} }`,
    "index.ts": 'export * from "./loop"; export { sum as plus } from "./sum"; export { z } from "zod";',
    "loop.ts": 'export * from "./index"; export * from "./sum";',
    "named.ts": 'import { plus, missing } from "./index";',
    "spaced.ts": 'import * as all from "./index"; all.sum(1);',
    "other.ts": 'import { halve } from "./index";',
    "lib.cjs": "function go(a) {}\nmodule.exports = { go };\nexports.stop = function (b) {};",
    "use.cjs": 'const { go } = require("./lib.cjs");',
  });
  const users = (symbol) => usersOf(index, { symbol }).map(({ path }) => path);
  expect(users("sum")).toEqual(["index.ts", "named.ts", "spaced.ts"]);
  expect(users("go")).toEqual(["use.cjs"]);
  expect(apiOf(index, "sum.ts")).toMatchObject([
    { signature: "function sum(a: number, b = 1): number" },
    { name: "halve", signature: "const half = (n: number): number =>", line: 2 },
    { name: "default", signature: "class Adder", members: ["add(n: number): void"] },
  ]);
  const { files } = summaryOf(index);
  expect(files["index.ts"].exports.toSorted()).toEqual(["halve", "plus", "sum", "z"]);
  expect(files["lib.cjs"].exports).toEqual(["go", "stop"]);
});
