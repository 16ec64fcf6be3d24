import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCommand } from "../../app/runtime/commands/parse.ts";
import { code, fenced, inertBlock, inertLine, inertPlain } from "../../app/text/inert.ts";
import { nodesOf, parseMarkdown } from "../../app/text/markdown.ts";

const HOSTILE = [
  ...["@octocat", "@org/team", "&#64;octocat", "&commat;octocat", "\\@octocat", "@\u200boctocat", "_@octocat_"],
  ...["Fixes #1", "closes: owner/repo#1", "**Resolved** https://github.com/o/r/issues/1", "fixes &#35;1"],
  ...["/legion approve", "<!-- legion:status -->", "`<!-- legion:status -->`", "<details>", "<img src=x>", "<1@a.b>"],
  ...["![a](https://example.com/a.png)", "![a]", "[a]: https://example.com", "[^a]: b"],
  ...["```", "````", "~~~", "`", "``", "\\", "|", "\n", "\n\n", "    ", " ", "- ", "> ", "[", "](", ")", "<", "!", "x"],
];
const mixtures = fc.array(fc.constantFrom(...HOSTILE), { maxLength: 12 }).map((parts) => parts.join(""));

function expectHarmless(markdown) {
  const tree = parseMarkdown(`${markdown}\n\nafter`);
  const nodes = nodesOf(tree);
  const prose = nodes.flatMap((node) => (node.type === "text" ? node.value : [])).join(" ");
  expect(nodes.filter((node) => /^(html|image|imageReference|definition)$/.test(node.type))).toEqual([]);
  expect(prose).not.toMatch(/(?<![a-z\d])@o|\b(fixes|closes|resolved):?\s+(#|owner|https)/i);
  expect(markdown).not.toContain("<!-- legion");
  expect(parseCommand(markdown)).toBeUndefined();
  expect(tree.children.at(-1)).toMatchObject({ type: "paragraph", children: [{ value: "after" }] });
  return tree;
}

test.each(HOSTILE)("%j does nothing in a block or a line", (text) => {
  expectHarmless(inertBlock(text));
  expectHarmless(inertLine(text));
});

test("no mixture does anything in a block, or leaves its table cell", () => {
  const property = fc.property(mixtures, (text) => {
    expectHarmless(inertBlock(text));
    const table = expectHarmless(`| a | b |\n| - | - |\n| ${inertLine(text)} | end |`).children[0];
    expect(table.children[1].children).toHaveLength(2);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  "- **one**\n- _two_ in snake_case\n\n1. `@decorator <T>`",
  "```py\n@cache\ndef f(): ...  # fixes #1 <b>\n```",
  "See #12 and [the docs](https://example.com/a?b=1&c=2), or write to team@example.com when a < b.",
])("%j keeps its formatting", (markdown) => {
  expect(inertBlock(markdown)).toBe(markdown);
});

test("text too tangled to parse is shown as code", () => {
  expect(inertBlock(`@octocat ${"*[a".repeat(20_000)}`)).toMatch(/^```\n@octocat.*\n```$/);
});

test.each([
  ["one\r\ntwo `a<b>`", "one two `a<b>`"],
  ["a | `b|c`", "a \\| `b\\|c`"],
  ["# title", "\\# title"],
  ["[x] done", "\\[x] done"],
  ["1. one", "1\\. one"],
])("the line %j becomes %j", (text, line) => {
  expect(inertLine(text)).toBe(line);
});

test("code cannot be left through its own backticks", () => {
  expect(code("`a``\nb")).toBe("``` `a`` b ```");
  expect(fenced("```\n@octocat", "js\n`")).toBe("````js\n```\n@octocat\n````");
});

test.each([
  ["Thanks @octocat", "Thanks @\u200boctocat"],
  ["Fixes #1, closes: o/r#2", "Fixes issue #1, closes: issue o/r#2"],
  ["Fixes ENG-2", "F\u200bixes ENG-2"],
  ["Fix UTF-8 names", "Fix UTF-8 names"],
  ["a [skip ci] [[CI SKIP]] [skip actions]", "a (skip ci) (CI SKIP) (skip actions)"],
  ["a [skip\u200b ci]", "a (skip ci)"],
  ["a\n\n\nskip-checks: true", "a\n\n\nskip-checks true"],
  ["a\n\nCo-authored-by: b <b@c.d>\nSigned-off-by:: b", "a\n\nCo-authored-by b <b@c.d>\nSigned-off-by b"],
  ["\u001b[31mred\u0000\u202e\r\nnext", "red\nnext"],
])("the plain text %j becomes %j", (text, plain) => {
  expect(inertPlain(text)).toBe(plain);
  expect(inertPlain(plain)).toBe(plain);
});
