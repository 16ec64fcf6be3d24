import { expect, test } from "vitest";
import { visibleText } from "../../app/text/visible.ts";

test.each([
  ["a <!-- SECRET --> b", "a  b"],
  ["a\n\n<!-- SECRET\n\nSECRET", "a"],
  ["a\n\n[//]: # (SECRET)", "a"],
  ["a\n\n[^note]: SECRET", "a"],
  ['[a][x]\n\n[x]: /one "SECRET"\n[x]: /SECRET', "[a][x]\n\n[x]: /one"],
  ['[a *b*](/url "SECRET")', "[a *b*](/url)"],
  ["a [](/SECRET)", "a"],
  [`![${"SECRET ".repeat(10)}](/a.png)`, "![image](/a.png)"],
  [`<img src="/a.png" title="SECRET" alt="${"SECRET ".repeat(10)}">`, '<img src="/a.png" alt="image">'],
  ["a <span hidden>SECRET <span>SECRET</span> `SECRET`</span> b", "a  b"],
  ['<div style="display: none">\n\nSECRET\n\n</div>\n\na', "a"],
  ['<p data-x="a > SECRET">a</p>', "<p>a</p>"],
  ["a <?SECRET?> <![CDATA[SECRET]]>", "a"],
  ["```js SECRET\na\n```", "```js\na\n```"],
  ["| a |\n| - |\n| b | SECRET |", "| a |\n| - |\n| b |"],
  ["a\u{e0053}\u{e0045}\u202e\u200b\u200d\u200cb&#xE0053;&#8203;", "ab"],
  ["😀\ufe01\u{e0100}\u{e0101}", "😀"],
  ["\ufeffa <!-- SECRET -->", "a"],
  ["\u200b```\n<!-- SECRET -->", "```"],
])("%j is seen as %j", (markdown, seen) => {
  expect(visibleText(markdown)).toBe(seen);
});

test.each([
  "# Title\r\n\r\n* one\r\n* __two__  \r\n\r\n1) three",
  "`<!-- shown -->`\n\n```html\n<!-- shown -->\n<p hidden>shown</p>\n```",
  "<details><summary>Log</summary>\n\ntext\n\n</details>",
  "![screenshot](/a.png) https://example.com/a_b <https://example.com> a < b",
  "A note[^1]\n\n[^1]: shown",
  "👩🏽‍💻 ❤️ 1️⃣ 🏳️‍🌈 🏴󠁧󠁢󠁳󠁣󠁴󠁿 می\u200cخواهم",
])("%j is kept as written", (markdown) => {
  expect(visibleText(markdown)).toBe(markdown);
});

test("text too tangled to parse still loses what is hidden", () => {
  const seen = visibleText(`shown <!-- SECRET --> [a](/b "SECRET")\n\n[x]: SECRET\n\n${"*a ".repeat(20_000)}`);
  expect(seen).toContain("shown");
  expect(seen).not.toContain("SECRET");
});

test("a large paste in a fence is kept whole", () => {
  const markdown = `The page:\n\n\`\`\`html\n${'<p class="a">[*]</p><!-- shown -->\n'.repeat(1000)}\`\`\``;
  expect(visibleText(`<!-- SECRET -->\n\n${markdown}`)).toBe(markdown);
});
