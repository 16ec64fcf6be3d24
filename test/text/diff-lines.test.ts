import { expect, test } from "vitest";
import { anchorableLines } from "../../app/text/diff-lines.ts";

test.each([
  ["no patch", undefined, []],
  ["context and additions", "@@ -4,3 +4,3 @@ def f():\n a\n-b\n+++c\n d\n", [4, 5, 6]],
  ["two hunks", "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n@@ -9,0 +10,2 @@\n+c\n+@@ -1 +99 @@", [1, 10, 11]],
  ["a deleted file", "@@ -1,2 +0,0 @@\n-a\n-b", []],
])("the lines of %s", (_, patch, lines) => {
  expect([...anchorableLines(patch)]).toEqual(lines);
});
