import { expect, test } from "vitest";
import { propose } from "../../../app/features/onboarding/proposal.ts";
import { parseConfig } from "../../support/product.ts";

function proposedFor(paths) {
  const source = { appUrl: "https://legion.example.com", source: "acme/legion@v1" };
  return parseConfig(propose({ paths, files: {}, reported: [] }, source).config.text).config;
}

test.each([
  ["Sphinx", ["docs/conf.py", "docs/index.rst"], ".lessons"],
  ["MkDocs", ["mkdocs.yml", "docs/index.md"], ".lessons"],
  ["Docusaurus", ["website/docusaurus.config.ts", "docs/intro.md"], ".lessons"],
  ["VitePress", ["docs/.vitepress/config.mts"], ".lessons"],
  ["Jekyll", ["docs/_config.yml"], ".lessons"],
  ["plain pages", ["docs/usage.md", "docs/logo.png", "shop/conf.py"], "docs/solutions"],
  ["a site that has lessons already", ["mkdocs.yml", "docs/solutions/round.md"], "docs/solutions"],
])("init keeps lessons where they cannot break the docs: %s", (_name, paths, folder) => {
  expect(proposedFor(paths).codebase.lessons_folder).toBe(folder);
});

test.each(["", ".", "..", "a/../b", "/tmp", ".github/lessons", ".git"])("%j is no folder for lessons", (folder) => {
  expect(parseConfig(`codebase: { lessons_folder: "${folder}" }`).ok).toBe(false);
});

test("init has commits signed off only where the repository asks for it", () => {
  expect([[".github/dco.yml"], ["src/dco.py"]].map((paths) => proposedFor(paths).sign_off)).toEqual([true, false]);
});
