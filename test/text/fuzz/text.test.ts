import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCommand } from "../../../app/runtime/commands/parse.ts";
import { anchorableLines } from "../../../app/text/diff-lines.ts";
import { code, fenced, inertBlock, inertLine, inertPlain } from "../../../app/text/inert.ts";
import { logExcerpt } from "../../../app/text/log-excerpt.ts";
import { nodesOf, parseMarkdown } from "../../../app/text/markdown.ts";
import { clip, shorten } from "../../../app/text/shorten.ts";
import { splitMarkdown } from "../../../app/text/split.ts";
import { visibleText } from "../../../app/text/visible.ts";
import { holds, MARKDOWN, soup } from "./inputs.ts";

const markdown = soup(MARKDOWN);
const long = soup(MARKDOWN, 400).map((text) => text.toWellFormed());

test("a command is never read from a quotation or from code", () => {
  holds(markdown, (text) => {
    expect(parseCommand(`> ${text.replace(/\r\n?|\n/g, "$&> ")}`)).toBeUndefined();
    expect(parseCommand(fenced(text))).toBeUndefined();
  });
});

test("a command on the first line stands, whatever follows its paragraph", () => {
  holds(markdown, (text) => {
    expect(parseCommand(`/legion reject too slow\n\n${text}`)).toMatchObject({ name: "reject", sameLine: "too slow" });
  });
});

test.each([inertBlock, inertLine, code, fenced])("what %o gives does nothing, and spills over nothing", (render) => {
  holds(markdown, (text) => {
    const shown = render(text);
    const tree = parseMarkdown(`${shown}\n\nafter`);
    const nodes = nodesOf(tree);
    expect(nodes.filter(({ type }) => /^(html|image|imageReference|definition)$/.test(type))).toEqual([]);
    for (const { value } of nodes.filter(({ type }) => type === "text"))
      expect(value).not.toMatch(/(?<![a-z\d])@octocat|\bfixes #1/i);
    expect(tree.children.at(-1)).toMatchObject({ type: "paragraph", children: [{ value: "after" }] });
    expect(shown).not.toContain("<!-- legion");
    expect(parseCommand(shown)).toBeUndefined();
  });
});

test("plain text mentions nobody, closes nothing, skips no CI and adds no trailer", () => {
  holds(markdown, (text) => {
    expect(inertPlain(text)).not.toMatch(/(?<![a-z\d])@octocat|\bfixes #1|\[skip ci\]|^co-authored-by:|<!-- legion/im);
  });
});

test("visible text holds no comment or invisible character, and a second reading finds no more to cut", () => {
  holds(markdown, (text) => {
    const seen = visibleText(text);
    const html = nodesOf(parseMarkdown(seen)).filter(({ type }) => type === "html");
    for (const { value } of html) expect(value).not.toMatch(/^\s*<!--|<p hidden>/);
    expect(seen).not.toMatch(/[\0\u200b\u202e\ufeff]/);
    expect(visibleText(seen)).toBe(seen);
  });
});

test("shortened text fits, says so, and cuts no character in two", () => {
  holds(fc.tuple(long, fc.nat(600)), ([text, max]) => {
    for (const cut of [shorten(text, max), clip(text, max)]) {
      expect(cut.length).toBeLessThanOrEqual(max);
      expect(cut.isWellFormed()).toBe(true);
      if (text.length <= max) expect(cut).toBe(text);
      else if (max > 0) expect(cut).toMatch(/(Shortened\._?|…)$/);
    }
  });
});

test("the parts of a split text fit, and lose nothing", () => {
  const content = (text) => text.replace(/[`~…\n]/g, "");
  holds(fc.tuple(long, fc.integer({ min: 500, max: 900 }), fc.nat(1200)), ([start, max, width]) => {
    const text = `${start}\n${"`".repeat(width % 150)}${"w".repeat(width)}\n${start}`;
    const parts = splitMarkdown(text, max);
    expect(parts.filter((part) => part.length > max || !part.isWellFormed())).toEqual([]);
    expect(content(parts.join(""))).toBe(content(text));
  });
});

test("a log's excerpt fits, and is printable", () => {
  const tokens = ["##[error]", "##[group]Run ", "##[endgroup]", "2026-01-01T00:00:00.0Z ", "E   ", "FAILED a", "word"];
  holds(fc.tuple(soup([...tokens, "a.py:1:2: F401 ", "not ok 1", "=== 1 failed"], 200), fc.nat(400)), ([log, max]) => {
    const excerpt = logExcerpt(log, max);
    expect(excerpt.length).toBeLessThanOrEqual(max);
    expect(excerpt).not.toMatch(/[^\P{Cc}\t\n]|\p{Surrogate}/u);
  });
});

test("a patch's anchorable lines are those that it shows of the new file", () => {
  const line = fc.tuple(fc.constantFrom("+", "-", " ", "\\"), fc.constantFrom("", "a", "@@ -1 +9 @@", "++ b/c", "\r"));
  holds(fc.array(fc.tuple(fc.nat(50), fc.array(line))), (hunks) => {
    const shown = [];
    const patch = hunks.flatMap(([gap, lines]) => {
      const start = (shown.at(-1) ?? 0) + gap + 1;
      const kept = lines.filter(([sign]) => "+ ".includes(sign));
      shown.push(...kept.map((_, index) => start + index));
      return [`@@ -1,1 +${start},${kept.length} @@ def f():`, ...lines.map((parts) => parts.join(""))];
    });
    expect([...anchorableLines(patch.join("\n"))]).toEqual(shown);
  });
  holds(soup(["@@ -1 +1,99999999999 @@", "@@ -", "+", "-", "1", ","]), (patch) => {
    expect(anchorableLines(patch).size).toBeLessThan(patch.split("\n").length);
  });
});

test("a command with emphasis after its first word is disarmed too", () => {
  expect(parseCommand("/legion_ approve")?.name).toBe("approve");
  expect(parseCommand(inertBlock("/legion_ approve"))).toBeUndefined();
});
