import fc from "fast-check";
import { expect, test } from "vitest";
import { clip, shorten } from "../../app/text/shorten.ts";

const words = "word ".repeat(100);

test("text that fits is left alone", () => {
  expect(shorten("short", 5)).toBe("short");
  expect(clip("short", 5)).toBe("short");
});

test.each([
  ["a paragraph", words, /word\n\n_Shortened\._$/],
  ["a fence", `~~~~\n${words}`, /word\n~~~~\n\n_Shortened/],
  ["a fence in a list", `- a\n  \`\`\`\n  ${words}`, /word\n {2}```\n\n_Shortened/],
  ["details", `<details>\n\n\`\`\`\n<details>\n${words}`, /word\n```\n\n<\/details>\n\n_Shortened/],
  ["a code span", `a \`@octocat ${words}\``, /^a\n\n_Shortened/],
  ["a comment", `a <!-- ${words} -->`, /^a\n\n_Shortened/],
  ["a tag", `a <img alt="${words}">`, /^a\n\n_Shortened/],
])("a cut inside %s leaves nothing open", (_, markdown, ending) => {
  expect(shorten(markdown, 150)).toMatch(ending);
});

test("the notice links to the whole", () => {
  expect(shorten(words, 150, "https://example.com/all")).toContain("](https://example.com/all)");
});

test("no result is too long or splits a character", () => {
  const parts = fc.array(fc.constantFrom("😀😀😀", "```\n", "\n", "<details>", "word ", "`"), { size: "medium" });
  const property = fc.property(parts, fc.nat(200), (pieces, max) => {
    for (const result of [shorten(pieces.join(""), max, "https://example.com"), clip(pieces.join(""), max)]) {
      expect(result.length).toBeLessThanOrEqual(max);
      expect(result).not.toMatch(/\p{Surrogate}/u);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
