import { expect, test } from "vitest";
import { z } from "zod";
import { inOrder } from "../../app/features/graph/shape.ts";
import { sealedCookie } from "../../app/web/auth/cookies.ts";
import { localPath } from "../../app/web/auth/forms.ts";
import { typeOf } from "../../app/web/evidence.ts";
import { firstLine, markdown } from "../../app/web/markdown.ts";
import { axisTop } from "../../app/web/pages/charts.ts";
import { placed } from "../../app/web/pages/graphs.ts";
import { stepOrder } from "../../app/web/pages/home.ts";

test.each([
  ["**a** `<b>`", "<p><strong>a</strong> <code>&lt;b&gt;</code></p>"],
  ["<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"],
  ["a &lt;i&gt; <i onclick=x>", "<p>a &lt;i&gt; &lt;i onclick=x&gt;</p>"],
  ["[a](javascript:alert(1)) [b](data:text/html,x) [c](//host) [d](/controls)", "<p>a b c d</p>"],
  ["[a](&#106;avascript:x) <javascript:x>", "<p>a javascript:x</p>"],
  ['[a](https://a.example/"onfocus=x)', '<p><a href="https://a.example/&quot;onfocus=x" rel="noreferrer">a</a></p>'],
  ["![pixel](https://a.example/p.png)", '<p><a href="https://a.example/p.png" rel="noreferrer">pixel</a></p>'],
  ["```html\n</pre><b>\n```", "<pre>&lt;/pre&gt;&lt;b&gt;</pre>"],
  [`${">".repeat(200)}<b>`, `<p>${"&gt;".repeat(200)}&lt;b&gt;</p>`],
])("Markdown %# is rendered with nothing live in it", (source, rendered) => {
  expect(String(markdown(source))).toBe(`<div class="prose">${rendered}</div>`);
  expect(String(firstLine(source))).not.toMatch(/<(script|i|b|img)\b|href="(?!https:)/);
});

test.each([
  ["\x89PNG\r\n\x1a\n....", "image/png"],
  ["RIFF....WEBP", "image/webp"],
  ["<svg onload=x>", "text/plain; charset=utf-8"],
  ["<!doctype html>", "text/plain; charset=utf-8"],
  ["MZ\0\xff", "application/octet-stream"],
])("evidence that begins %j is served as %s", (start, type) => {
  expect(typeOf(Buffer.from(start, "latin1"))).toBe(type);
});

test.each(["//a.example", "/\\a.example", "https://a.example", "@a.example", "/a\r\nb", "", null])(
  "%j is no place to go on to",
  (path) => expect(localPath(path)).toBe("/"),
);

test("over https a cookie is bound to its host, and only the same secrets open it", async () => {
  const cookieWith = (clientSecret) =>
    sealedCookie(
      { settings: { github: { privateKey: "key", clientSecret } }, clock: Date, appUrl: () => "https://a.example" },
      { name: "c", schema: z.string(), lifeMs: 60_000 },
    );
  const line = await cookieWith("one").set("value");
  expect(line).toMatch(/^__Host-c=.*; Secure/);
  const request = { req: { header: () => line.split(";")[0] } };
  expect(await cookieWith("one").read(request)).toBe("value");
  expect(await cookieWith("two").read(request)).toBeUndefined();
});

test("different pipelines share one order of steps", () => {
  expect(stepOrder([["a", "own", "d"], ["a", "b", "c", "d"], ["first"]])).toEqual(["first", "a", "own", "b", "c", "d"]);
});

test("a task is drawn after the last that it waits for", () => {
  const needs = { c: ["a", "b"], b: ["a"], a: [], d: [] };
  const places = placed(inOrder(Object.entries(needs).map(([id, depends_on]) => ({ id, depends_on }))));
  expect(["a", "b", "c", "d"].map((id) => places.get(id).column)).toEqual([0, 1, 2, 0]);
  expect(places.get("a").row).not.toBe(places.get("d").row);
});

test("a chart's axis ends on a round number", () => {
  expect([0, 3, 7.5, 10, 11, 950].map((value) => axisTop(value, 2))).toEqual([2, 4, 8, 10, 20, 1000]);
});
