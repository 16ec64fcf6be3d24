import fc from "fast-check";

/** Seeded, so that a failure repeats. LEGION_FUZZ_SEED and LEGION_FUZZ_RUNS search further. */
export function holds(arbitrary, invariant, runs = 100) {
  const { LEGION_FUZZ_SEED = 1, LEGION_FUZZ_RUNS = runs } = process.env;
  const property = fc.property(arbitrary, (value) => void invariant(value));
  fc.assert(property, { seed: Number(LEGION_FUZZ_SEED), numRuns: Number(LEGION_FUZZ_RUNS) });
}

const AWKWARD = [
  "\0",
  "\r",
  "\r\n",
  "\t",
  "\ufeff",
  "\u200b",
  "\u202e",
  "\u2028",
  "\u00a0",
  "\ud83d",
  "😀",
  "\x1b[1m",
  "é",
];

/** A language's own tokens in any order, among awkward characters and noise. Pure noise would reach few branches. */
export function soup(tokens, maxLength = 20) {
  const part = fc.oneof(
    { weight: 10, arbitrary: fc.constantFrom(...tokens) },
    { weight: 4, arbitrary: fc.constantFrom("\n", "\n\n", " ") },
    { weight: 2, arbitrary: fc.constantFrom(...AWKWARD) },
    { weight: 1, arbitrary: fc.string({ maxLength: 4 }) },
  );
  return fc.array(part, { maxLength, size: "max" }).map((parts) => parts.join(""));
}

export const MARKDOWN = [
  ...[
    "```",
    "````",
    "~~~",
    "```js",
    "`",
    "``",
    "\\",
    "|",
    "|-|",
    "    ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "---",
    "*",
    "_",
    "~~",
  ],
  ...[
    "[",
    "]",
    "](",
    ")",
    "![",
    "[a]: b",
    "[^a]: b",
    "[a]",
    '"t"',
    "<",
    ">",
    "<!--",
    "-->",
    "<b>",
    "<details>",
    "</details>",
  ],
  ...["<p hidden>", "</p>", "<img alt=", "&#8203;", "&#64;", "@octocat", "Fixes #1", "https://example.com/", "word"],
  ...["/legion approve", "/legion", "<!-- legion:status -->", "[skip ci]", "Co-authored-by:"],
];
