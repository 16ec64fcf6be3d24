import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { wasCorrected } from "../../app/store/outcomes.ts";
import { sealedCookie } from "../../app/web/auth/cookies.ts";
import { localPath } from "../../app/web/auth/forms.ts";
import { typeOf } from "../../app/web/evidence.ts";
import { gist, markdown } from "../../app/web/markdown.ts";
import { axisTop } from "../../app/web/pages/charts.ts";
import { BOX, laidOut } from "../../app/web/pages/graphs.ts";
import { stepOrder } from "../../app/web/pages/home.ts";
import { placeToAct } from "../../app/web/pages/requests.ts";
import { share } from "../../app/web/pages/results.ts";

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
  expect(String(gist(source))).not.toMatch(/<(script|i|b|img)\b|href="(?!https:)/);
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

test("no arrow of a task graph runs behind a box, and each joins the two tasks that it is about", () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(7), { maxLength: 3 }), { minLength: 1, maxLength: 9 });
  const check = (needs) => {
    const nodes = needs.map((after, id) => ({
      id: `t${id}`,
      depends_on: after.filter((one) => one < id).map((one) => `t${one}`),
    }));
    const { boxes, arrows, top: first, width, height } = laidOut(nodes);
    expect(arrows).toHaveLength(nodes.flatMap(({ depends_on }) => depends_on).length);
    const boxOf = (node) => boxes.find((box) => box.node === node);
    for (const { from, to, course } of arrows) {
      expect(course[0]).toEqual({ x: boxOf(from).x + BOX.width, y: boxOf(from).y + BOX.height / 2 });
      expect(course.at(-1)).toEqual({ x: boxOf(to).x, y: boxOf(to).y + BOX.height / 2 });
      // Each curve lies within the rectangle that its two ends span.
      const hidden = course.slice(1).flatMap((end, at) => {
        const [start, top, bottom] = [course[at], Math.min(course[at].y, end.y), Math.max(course[at].y, end.y)];
        return boxes.filter(({ x, y }) => x < end.x && start.x < x + BOX.width && y <= bottom && top <= y + BOX.height);
      });
      expect(hidden).toEqual([]);
      expect(course.filter(({ x, y }) => x < 0 || y < first || x > width || y > first + height)).toEqual([]);
    }
  };
  fc.assert(fc.property(graphs, check), {
    numRuns: 40,
    examples: [[[[], [0], [0], [0, 2]]], [[[], [0], [], [2, 0, 1], []]]],
  });
});

test.each([
  ["`a` is not valid:\n\n- line 2: no key\n- line 3: no value", "<code>a</code> is not valid: line 2: no key …"],
  ["It failed.\n\n```\nNo file\n<was> changed.\n```\n\nMore.", "It failed. <samp>No file &lt;was&gt; changed.</samp>"],
  ["One.\n\nTwo.", "One."],
])("a row says what follows a colon: %j", (source, shown) => expect(String(gist(source))).toBe(shown));

test.each([
  ["a draft", { step: "", needs: "person", reason: "[#2](https://g/pull/2) is a draft." }, "#2"],
  ["a merge left to a person", { step: "", needs: "person", remedy: "Merge https://g/pull/2 when you wish." }, "#2"],
  ["a merge left to a person or a queue", { step: "merge", remedy: "Merge https://g/pull/2, or see why" }, "#2"],
  ["requested changes", { step: "approve-merge", needs: "person" }, "#2"],
  ["checks that never came", { step: "checks", kind: "escalate", needs: "person" }, "#2"],
  ["the merge's approval", { step: "approve-merge", needs: "pull-approval" }, "#2"],
  ["new requirements", { step: "approve-requirements", needs: "issue-approval" }, "#1"],
  ["a worker's question", { step: "implement", needs: "person", takesAnswer: true }, "#1"],
  ["the issue's labels", { step: "", needs: "person", reason: "Several labels name a base branch." }, "#1"],
  ["a broken config", { step: "", needs: "person", elsewhere: true }, undefined],
  ["work that goes on", { step: "review" }, undefined],
])("for %s, a person is sent to where it can be dealt with", (_what, work, name) => {
  const view = { issue: { key: "#1", url: "https://g/issues/1" }, pull: { number: 2, url: "https://g/pull/2" } };
  expect(placeToAct({ work: { reason: "", ...work }, view })?.name).toBe(name);
});

const ours = (sha, parent) => [
  { kind: "commit", sha, parent },
  { kind: "landed", sha, parent },
  { kind: "seen", sha },
];
const theirs = (sha, change = sha) => [
  { kind: "seen", sha },
  { kind: "content", sha, change },
];
test.each([
  ["a gate sent it back", [{ kind: "return", from: "review" }, ...ours("b", "a")], false],
  ["a person approved, or said retry", ["approve", "retry"].map((name) => ({ kind: "command", name })), false],
  ["a person pressed Update branch", theirs("b", "a"), false],
  ["a person rejected it", [{ kind: "return", from: "person" }], true],
  ["a person's review asked for changes", [{ kind: "return", from: "approve-merge", byPerson: true }], true],
  ["a person steered it", [{ kind: "command", name: "steer" }], true],
  ["a person pushed a fix", theirs("b"), true],
  ["Legion built on a push that it never saw", ours("c", "b"), true],
])("whether a merge counts as corrected when %s", (_what, later, corrected) => {
  expect(wasCorrected([...ours("a", "base"), ...later])).toBe(corrected);
});

test("a share is never rounded to none or to all", () => {
  expect([0, 1, 500, 999, 1000].map((part) => share(part, 1000))).toEqual(["0%", "<1%", "50%", ">99%", "100%"]);
  expect(share(0, 0)).toBe("–");
});

test("a chart's axis ends on a round number", () => {
  expect([0, 3, 7.5, 10, 11, 950].map((value) => axisTop(value, 2))).toEqual([2, 4, 8, 10, 20, 1000]);
});
