import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lessonsFor } from "../../../action/codebase/lessons/rank.ts";
import { readLessons } from "../../../action/codebase/lessons/read.ts";
import { aFolder, aRepository, indexOf, SHOP } from "./support.ts";

const lesson = (path, files, title = "Take care", body = "Details.") => ({ path, title, files, body });
const chosen = (question) => lessonsFor(question).map(({ path }) => path);

test.each([
  ["a list", "---\ntitle: Round: once\nfiles:\n  - shop/cart.py\n---\nBody"],
  ["Windows", "\ufeff---\r\ntitle: 'Round: once'\r\nfiles: [.\\shop\\cart.py]\r\n---\r\n\r\nBody\r\n"],
  ["loose typing", "\n--- \n\nTitle:Round: once \nFiles:\n\n\t- /shop/cart.py:12\ntags: [x]\n---\nBody"],
  [
    "UTF-16 and a single file",
    Buffer.from("\ufeff---\ntitle: >\n  Round:\n  once\nfiles: shop/cart.py\n---\nBody", "utf16le"),
  ],
])("front matter is read from %s", (_, text) => {
  const path = "docs/solutions/money/round.md";
  expect(readLessons(aFolder({ [path]: text }).root)).toEqual({
    lessons: [lesson(path, ["shop/cart.py"], "Round: once", "Body")],
    warnings: [],
  });
});

test("a broken lesson costs a warning, and a link is not read", () => {
  const { root } = aFolder({
    "docs/solutions/good.md": "---\ntitle: 404\n---\n",
    "docs/solutions/README.md": "About this folder",
    "docs/solutions/bare.md": "No front matter",
    "docs/solutions/shape.md": "---\ntitle: A\nfiles: {a: b}\n---\n",
    "docs/solutions/yaml.md": "---\ntitle: A\nfiles: [a\n---\n",
  });
  symlinkSync("good.md", join(root, "docs/solutions/link.md"));
  const { lessons, warnings } = readLessons(root);
  expect(lessons).toMatchObject([{ title: "404", files: [] }]);
  expect(warnings).toEqual(
    [/bare.md.*must start with/, /shape.md.*list of paths/, /yaml.md.*not valid YAML/].map((it) =>
      expect.stringMatching(it),
    ),
  );
});

const LESSONS = [
  lesson("cart", ["shop/cart.py"], "Round prices once, after discounts"),
  lesson("tax", ["shop/tax.py"]),
  lesson("blog", ["blog"]),
  lesson("gone", ["shop/old.py"], "Round prices after discounts"),
  lesson("half-gone", ["shop/cart.py", "shop/old.py"]),
];

test.each([
  ["the files, then their neighbours", { files: ["shop/cart.py"] }, ["cart", "half-gone", "tax"]],
  ["a new file in a lesson's folder", { files: ["blog/feed.py"] }, ["blog"]],
  ["the issue's words", { words: "The discount makes price rounding wrong" }, ["cart"]],
  ["a path in the issue", { words: "See `shop/tax.py`." }, ["tax"]],
  ["nothing for an unrelated task", { files: ["README.md"], words: "Mention the price of hosting" }, []],
  [
    "what helped first",
    { files: ["shop/cart.py"], helped: { cart: { given: 9, used: 0 }, tax: { given: 4, used: 4 } } },
    ["half-gone", "tax", "cart"],
  ],
  ["not what never helps", { files: ["blog/post.py"], helped: { blog: { given: 30, used: 0 } } }, []],
])("lessons are chosen by %s", async (_, question, expected) => {
  expect(chosen({ index: await indexOf(SHOP), lessons: LESSONS, ...question })).toEqual(expected);
});

test.each([0, 100, 500, 4000])("lessons fit a budget of %i characters", async (budget) => {
  const lessons = [5000, 20, 900, 20, 20, 20, 20].map((size, n) =>
    lesson(`${n}`, ["shop/tax.py"], "Care", "x".repeat(size)),
  );
  const texts = lessonsFor({ index: await indexOf(SHOP), lessons, files: ["shop/tax.py"], budget }).map(
    ({ text }) => text,
  );
  expect(texts.join("\n\n").length).toBeLessThanOrEqual(budget);
  expect(texts.length > 0 && texts.length <= 5).toBe(budget > 0);
});

test("lessons follow renamed files and folders", async () => {
  const { git, commit, index } = aRepository(SHOP);
  for (const [from, to] of [
    ["shop/tax.py", "shop/vat.py"],
    ["shop/vat.py", "duty.py"],
    ["blog", "news"],
  ]) {
    git("mv", from, to);
    commit();
  }
  expect(lessonsFor({ index: await index(), lessons: LESSONS, files: ["duty.py", "news/post.py"] })).toMatchObject([
    { path: "tax", files: ["duty.py"] },
    { path: "blog", files: ["news"] },
  ]);
});
