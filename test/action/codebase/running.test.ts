import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { asRanges, measuredIn, readMeasured, testsThatRan, unreachedIn } from "../../../action/codebase/measured.ts";
import { framesIn } from "../../../action/codebase/traces/frames.ts";
import { locateFrames } from "../../../action/codebase/traces/locate.ts";
import { temporaryFolder } from "../harness.ts";
import { snapshotOf } from "./support.ts";

const FILES = {
  "src/shop/models.py":
    "class Cart:\n  def total(self):\n    x = 1\n    return rate(x)\ndef total(): ...\ndef get(): ...",
  "web/src/cart.ts": "export class Cart {\n  total() {\n    return applyTax(1);\n  }\n}\nfunction applyTax(n) {}",
  "cart/cart.go": "package cart\ntype Cart[T any] struct{}\nfunc (c *Cart[T]) Total() {}",
  "src/cart.rs": "struct Cart;\nimpl Display for Cart {\n  fn fmt(&self) {}\n}",
  "src/main/java/shop/Cart.java": "package shop;\nclass Cart {\n  Cart() {}\n  class Line { void sum() {} }\n}",
};
const PYTHON = '  File "/srv/v1/shop/models.py", line 90, in total\n    return rate(x)';
const TOTAL = "src/shop/models.py:4 Cart.total";

// test/tools/traces.test.ts has the traces that the languages themselves print.
test.each([
  ["a quoted trace with Windows line ends", PYTHON.replace(/^/gm, "> ").replace("\n", "\r\n"), TOTAL],
  ["a logger's prefix and colours", PYTHON.replace(/^/gm, "\x1b[31m12:00:01 web.1 |\x1b[0m "), TOTAL],
  ["a structured log", JSON.stringify({ level: "error", exc: `Traceback\n${PYTHON}` }), TOTAL],
  ["a path on Windows", PYTHON.replace("/srv/v1/shop/", "C:\\new\\shop\\"), TOTAL],
  ["a relative path on Windows", PYTHON.replace("/srv/v1/shop/", ".\\new\\shop\\"), TOTAL],
  ["Python's repr of a trace", `error='Traceback\\n${PYTHON.replace("\n", "\\n")}'`, TOTAL],
  ["an installed copy", PYTHON.replace("/srv/v1", "/venv/lib/python3.12/site-packages"), TOTAL],
  ["Sentry's page", "shop/models.py in Cart.total at line 3", "src/shop/models.py:3 Cart.total"],
  [
    "Sentry's event",
    '{"frames":[{"filename":"shop/models.py","function":"get","lineno":1}]}',
    "src/shop/models.py:6 get",
  ],
  ["recursion", `${PYTHON}\n`.repeat(500), TOTAL],
  ["a function that is gone", 'File "/srv/shop/models.py", line 2, in old', "src/shop/models.py:2 old"],
  ["a library's namesake", 'File "/venv/lib/python3.12/site-packages/requests/models.py", line 6, in get', ""],
  ["Node's own", "at Cart.total (node:internal/cart.js:2:1)\nat Cart.total (/a/node_modules/x/cart.js:2:1)", ""],
  ["built JavaScript", "at async Cart.total (/my app/dist/cart.js:70:9)", "web/src/cart.ts:2 Cart.total"],
  ["a folder with brackets", "at Cart.total (C:\\Apps (x86)\\src\\cart.js:70:9)", "web/src/cart.ts:2 Cart.total"],
  ["Next.js", "at Cart.total (webpack-internal:///(rsc)/./src/cart.ts:70:9)", "web/src/cart.ts:2 Cart.total"],
  [
    "a bundle in Firefox",
    "applyTax@https://shop.example/main.3f.js?v=1:1:88\ntotal@https://shop.example/main.3f.js:1:99",
    "web/src/cart.ts:6 applyTax,web/src/cart.ts:3 Cart.total",
  ],
  ["Go's generics", "x.io/s/cart.(*Cart[...]).Total.func1()\n\t/b/cart/cart.go:9 +0x1d", "cart/cart.go:3 Cart.Total"],
  [
    "Rust with no files",
    "  4: <shop::cart::Cart as core::fmt::Display>::fmt\n  5: core::fmt::write",
    "src/cart.rs:3 Cart.fmt",
  ],
  [
    "Java's inner names",
    "at app//shop.Cart$Line.lambda$sum$0(Cart.java:40)\nat shop.Cart.<init>(Cart.java)\nat other.Cart.<init>(Cart.java:3)",
    "src/main/java/shop/Cart.java:4 Cart.Line.sum,src/main/java/shop/Cart.java:3 Cart.constructor",
  ],
  ["prose", "The total in models.py is wrong at 12:30, see cart.go.", ""],
])("frames in %s", async (_, log, expected) => {
  const frames = locateFrames(await snapshotOf(FILES), log);
  expect(frames.map(({ path, line, symbol }) => `${path}:${line} ${symbol}`).join()).toBe(expected);
});

const index = { paths: ["a/cart.py", "b/cart.py", "cart/cart.go", "src/main/java/shop/Cart.java"] };

test.each([
  [
    "LCOV",
    "\ufeffTN:adds\r\nSF:C:\\ci\\a\\cart.py\r\nDA:1,2\r\nDA:2,0\r\nDA:3,0\r\nTN:\r\nSF:a/cart.py\r\nDA:3,1",
    "a/cart.py",
    "2",
    ["adds"],
  ],
  ["LCOV that is cut off", "SF:a/cart.py\nDA:1,0\nDA:2,", "a/cart.py", "1", []],
  [
    "Cobertura",
    '<coverage><sources><source>/ci/b</source></sources><class filename="cart.py"><line number="4" hits="0"/><line number="5" hits="1"/></class></coverage>',
    "b/cart.py",
    "4",
    [],
  ],
  [
    "JaCoCo",
    '<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report><package name="shop"><sourcefile name="Cart.java"><line nr="7" mi="2" ci="0"/></sourcefile></package></report>',
    "src/main/java/shop/Cart.java",
    "7",
    [],
  ],
  ["Go", "mode: set\nx.io/s/cart/cart.go:1.2,3.9 1 1\nx.io/s/cart/cart.go:3.9,6.2 2 0", "cart/cart.go", "4-6", []],
  [
    "coverage.py",
    '{"files":{"a/cart.py":{"executed_lines":[1,2],"missing_lines":[3,4,9],"contexts":{"1":[""],"2":["t.py::test_x|run"]}}}}',
    "a/cart.py",
    "3-4, 9",
    ["t.py::test_x"],
  ],
])("coverage from %s", (_, report, path, unreached, tests) => {
  const { measured } = measuredIn(index, report);
  expect([...measured.keys()]).toEqual([path]);
  expect(asRanges(unreachedIn(measured, path))).toBe(unreached);
  expect(testsThatRan(measured, path).map((one) => one.test)).toEqual(tests);
});

test.each([
  ["<coverage><class", "is damaged"],
  ["SQLite format 3\0", "coverage json --show-contexts"],
  ["SF:cart.py\nDA:1,0", "covers no file"],
])("a report of %j is left out", (report, problem) => {
  expect(measuredIn(index, report)).toEqual({ measured: new Map(), problem: expect.stringContaining(problem) });
});

test("a report that only its owner may read, as a container leaves it, is left out", async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "lcov.info"), "", { mode: 0 });
  // Root reads it all the same.
  const problem = expect.stringContaining(process.getuid() === 0 ? "is no coverage report" : "could not be read");
  expect(await readMeasured(index, "lcov.info", folder)).toEqual({ measured: new Map(), problem });
});

test("an event whose fields are not text still gives its frame", () => {
  const frame = { filename: "cart.py", lineno: 3, function: { toString: 1 }, module: { toString: 1 } };
  expect(framesIn(JSON.stringify([frame]))).toMatchObject([{ file: "cart.py", line: 3, names: [] }]);
});
