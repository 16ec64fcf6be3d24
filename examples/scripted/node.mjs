const SIGNATURE = "export function split(";

const GUARD = `  if (people < 1) throw new RangeError("a bill needs at least one person");
`;
const EVEN = `  return Array.from({ length: people }, () => Math.floor(cents / people));
`;
const WITH_REMAINDER = `  const share = Math.floor(cents / people);
  return Array.from({ length: people }, (_, i) => (i < cents % people ? share + 1 : share));
`;

const TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "../src/bill.js";

test("an even split", () => {
  assert.deepEqual(split(900, 3), [300, 300, 300]);
});

test("the shares add up", () => {
  const [a, b, c] = split(1000, 3);
  assert.equal(a + b + c, 1000);
});
`;
const GUARD_TEST = `
test("nobody to pay", () => {
  assert.throws(() => split(1000, -1), RangeError);
});
`;

const holds = (claim) =>
  `node -e 'import("./src/bill.js").then(({ split }) => { const s = split(1000, 3); console.log(s); assert(${claim}) })'`;

export const node = {
  evidence: { whole: holds("s[0] + s[1] + s[2] === 1000"), fair: holds("Math.max(...s) - Math.min(...s) <= 1") },
  source: "src/bill.js",
  test: "test/split.test.js",
  signature: SIGNATURE,
  gap: "\n",
  sumTest: "the shares add up",
  remainder: /cents % people/,
  guard: /if \(people < 1\)/,
  code: ({ remainder, guard }) => `${SIGNATURE}cents, people) {
${guard ? GUARD : ""}${remainder ? WITH_REMAINDER : EVEN}}
`,
  tests: ({ guard }) => (guard ? TESTS + GUARD_TEST : TESTS),
};
