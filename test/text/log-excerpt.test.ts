import { expect, test } from "vitest";
import { logExcerpt } from "../../app/text/log-excerpt.ts";

const EXIT = "##[error]Process completed with exit code 1.";
const chatter = (count) => Array.from({ length: count }, (_, index) => `Collecting package-${index}`);
const jobLog = (lines) =>
  ["##[group]Run check", "env:", "  CI: true", "##[endgroup]", ...lines, EXIT, "Post job cleanup.", "git version 2"]
    .map((line) => `2025-03-03T10:00:00.1234567Z ${line}\r\n`)
    .join("");

test("a short log loses only its noise", () => {
  expect(logExcerpt(jobLog(["10%\r100%", "\u001b[31mbroken\u001b[0m"]))).toBe(`$ check\n100%\nbroken\n${EXIT}`);
});

test.each([
  ["pytest", ["____ test_total ____", ">   assert total() == 3", "E   assert 2 == 3", "FAILED test_a.py::test_total"]],
  ["ruff", ["F401 [*] `os` imported but unused", " --> a.py:1:8", "  |", "1 | import os"]],
  ["concise ruff", ["a.py:1:8: F401 [*] `os` imported but unused"]],
  ["pyright", ['  /a.py:3:12 - error: Type "int" is not assignable', '    "int" is not "str"']],
  ["tsc", ["a.ts(1,7): error TS2322: Type 'number' is not assignable to type 'string'."]],
  ["node:test", ["not ok 1 - total", "  ---", "  expected: 3", "  actual: 2"]],
])("a failure of %s is found in the middle of a long log", (_, failure) => {
  const excerpt = logExcerpt(jobLog([...chatter(1000), ...failure, ...chatter(1000)]), 1500);
  expect(excerpt).toContain(failure.join("\n"));
  expect(excerpt).toContain(EXIT);
  expect(excerpt.length).toBeLessThanOrEqual(1500);
});

test("an unknown tool is shown by its last lines, however long the log", () => {
  const excerpt = logExcerpt("noise\n".repeat(100_000) + jobLog(["x".repeat(100_000), "it went wrong"]));
  expect(excerpt).toContain(`it went wrong\n${EXIT}`);
  expect(excerpt.length).toBeLessThanOrEqual(6000);
});
