import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { visit } from "unist-util-visit";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "./support/product.ts";

const MANUAL = readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const PAGES = ["README.md", "examples/README.md", ...MANUAL];
const trees = new Map(
  PAGES.map((page) => [
    page,
    fromMarkdown(readFileSync(page), { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }),
  ]),
);

function nodesIn(tree, ...types) {
  const found = [];
  visit(tree, types, (node) => void found.push(node));
  return found;
}

/** As GitHub makes them from the headings. */
const anchorsOf = (page) =>
  nodesIn(trees.get(page), "heading").map((heading) =>
    nodesIn(heading, "text", "inlineCode")
      .map(({ value }) => value.toLowerCase().replace(/[^\p{L}\d _-]/gu, ""))
      .join("")
      .replaceAll(" ", "-"),
  );

function leadsSomewhere(url, from) {
  const [path, anchor] = url.split("#");
  const target = path ? join(dirname(from), path) : from;
  return existsSync(target) && (!anchor || (trees.has(target) && anchorsOf(target).includes(anchor)));
}

const linksOf = (page) =>
  nodesIn(trees.get(page), "link", "image", "definition", "html")
    .flatMap(({ url, value }) => url ?? /\bsrc="(.+?)"/.exec(value)?.[1] ?? [])
    .filter((url) => !/^\w+:/.test(url));

test.each(PAGES)("every link of %s leads to a file, and to a heading there", (page) => {
  expect(linksOf(page).filter((url) => !leadsSomewhere(url, page))).toEqual([]);
});

test("the index lists every page of the manual", () => {
  const listed = linksOf("docs/README.md").map((url) => `docs/${url.split("#")[0]}`);
  expect(MANUAL.filter((page) => !listed.includes(page))).toEqual(["docs/README.md"]);
});

test("every page that a message or a comment in the source names is there", () => {
  const sources = ["app", "action", "skills", ".ci", ".github", "test/bench/*.js", "test/live"];
  const pattern = String.raw`(^|[^/[:alnum:]])docs/[a-z0-9-]+\.md(#[a-z0-9-]+)?`;
  const named = execFileSync("git", ["grep", "-hoE", pattern, "--", ...sources], { encoding: "utf8" });
  expect(named.match(/docs\/.+/g).filter((url) => !leadsSomewhere(url, "README.md"))).toEqual([]);
});

test("every test that the manual cites is there", () => {
  const cited = [...trees.values()].flatMap((tree) => nodesIn(tree, "inlineCode").map(({ value }) => value));
  expect(cited.filter((text) => /^test\/[\w/.-]+$/.test(text) && !existsSync(text))).toEqual([]);
});

/** Top-level keys that mark a YAML example as a workflow or a Compose file. Any other must be a valid config. */
const OTHER_FILES = ["jobs", "services"];

test.each(
  PAGES.flatMap((page) =>
    nodesIn(trees.get(page), "code")
      .filter(({ lang }) => /^ya?ml$/.test(lang))
      .map(({ value, position }) => [`${page}:${position.start.line}`, value]),
  ),
)("the YAML example at %s is valid", (_place, text) => {
  const example = parse(text);
  if (!OTHER_FILES.some((key) => key in example)) expect(parseConfig(text).errors ?? []).toEqual([]);
});
