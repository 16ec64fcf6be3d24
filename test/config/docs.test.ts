import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { helpText } from "../../app/runtime/commands/usage.ts";
import { COMMANDS, parseConfig } from "../support/product.ts";

const page = (name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), "utf8");
const defaults = parseConfig("confinement: {}").config;

test("the configuration page has a section for each key, and no other", () => {
  const documented = Array.from(page("configuration").matchAll(/^## `(\w+)`$/gm), ([, key]) => key);
  expect(documented.toSorted()).toEqual(Object.keys(defaults).toSorted());
});

test("the configuration page names each nested key in that key's section", () => {
  const sections = page("configuration").split(/^## /m);
  // The watchdog's test holds its signals to their own table.
  const { watchdog: _, ...keys } = defaults;
  const missing = Object.entries(keys).flatMap(([key, value]) => {
    const section = sections.find((text) => text.startsWith(`\`${key}\``)) ?? "";
    const nested = typeof value === "object" && !Array.isArray(value) ? Object.keys(value) : [];
    return nested.filter((name) => !section.includes(name)).map((name) => `${key}.${name}`);
  });
  expect(missing).toEqual([]);
});

test("the pipeline page lists the default steps in order", () => {
  const rows = Array.from(
    page("pipeline")
      .split(/^## /m)[0]
      .matchAll(/^\| `([\w-]+)` \|/gm),
    ([, step]) => step,
  );
  expect(rows).toEqual(defaults.pipeline);
});

test("the commands page has the table that /legion help gives", () => {
  expect(page("commands")).toContain(helpText(COMMANDS));
});
