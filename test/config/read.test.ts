import { expect, test } from "vitest";
import { z } from "zod";
import { decodeText } from "../../action/protocol/text.ts";
import { readYaml } from "../../app/config/read-yaml.ts";

const Agent = z.discriminatedUnion("cli", [
  z.strictObject({ cli: z.literal("claude"), model: z.string() }),
  z.strictObject({ cli: z.literal("command"), run: z.string() }),
]);
const Step = z.union([
  z.enum(["implement", "review"]),
  z.strictObject({ review: z.strictObject({ rounds: z.int().default(3) }) }),
]);
const Gate = z.preprocess(
  (entry) => Object.entries(entry).map(([name, options]) => ({ name, ...options }))[0],
  z.strictObject({ name: z.string(), tries: z.int() }),
);
const Schema = z
  .strictObject({
    agents: z.record(z.string().regex(/^[a-z]+$/), Agent).default({}),
    pipeline: z.array(Step).default([]),
    gates: z.array(Gate).default([]),
    setup: z.array(z.string()).default(["make"]),
    limits: z.strictObject({ workers: z.int().min(1).default(10) }).prefault({}),
  })
  .superRefine(({ pipeline }, context) => {
    if (pipeline[1] === "implement") context.addIssue({ code: "custom", path: ["pipeline", 1], message: "Too late." });
  });

test.each([
  ["", {}],
  ["# nothing yet\n", {}],
  ["---\n", {}],
  ["limits:\nsetup:\nagents:\n  # none\n", {}],
  ["limits:\n  workers:\n", {}],
  ["\ufeff---\r\nlimits:\r\n  workers: 2\r\n---\r\n", { limits: { workers: 2 } }],
  ['limits: { workers: "2" }', { limits: { workers: 2 } }],
  ["setup: uv sync", { setup: ["uv sync"] }],
  ['pipeline:\n  review: { rounds: "2" }', { pipeline: [{ review: { rounds: 2 } }] }],
  ["pipeline:\n  - review:\n", { pipeline: [{ review: {} }] }],
  ['gates:\n  - lint: { tries: "2" }', { gates: [{ lint: { tries: 2 } }] }],
  [
    "agents:\n  a: &a { cli: claude, model: x }\n  b: { model: y, <<: *a }",
    { agents: { a: { cli: "claude", model: "x" }, b: { cli: "claude", model: "y" } } },
  ],
])("%j reads as the clean file does", (text, clean) => {
  expect(readYaml(text, Schema)).toEqual({ ok: true, value: Schema.parse(clean) });
});

const bomb = Array.from({ length: 9 }, (_, n) => `k${n}: &k${n} [${Array(10).fill(n ? `*k${n - 1}` : "x")}]`).join(
  "\n",
);

test.each([
  ["\nlimts:\n  workers: 2", 2, "Unknown key `limts`. Did you mean `limits`?"],
  ["limits:\r\n  worker: 2", 2, "Unknown key `worker` in `limits`. Did you mean `workers`?"],
  ["workers: 2", 1, "It belongs under `limits`."],
  ["limits:\n  setup: [a]", 2, "It belongs at the top level."],
  ["zzz:", 1, "The nearest known key is"],
  ["limits:\n  workers: many", 2, "`limits.workers` must be a number, but is the text `many`."],
  ["limits:\n  workers: 1.5", 2, "must be a whole number"],
  ["limits:\n  workers: 0", 2, "must be at least 1, but is 0."],
  ["setup:\n  - a\n  - echo b: c", 3, "`setup[1]` must be text, but is a mapping. If it is meant as text, put it in"],
  ["agents:\n  a:\n    cli: claude", 2, "`agents.a.model` is missing"],
  ["agents:\n  a:\n    cli: clade", 3, "Did you mean `claude`?"],
  ["agents:\n  a:\n    model: x", 2, "`agents.a.cli` is missing"],
  ["agents:\n  A1: { cli: claude, model: x }", 2, "must match"],
  ["pipeline:\n  - implement\n  - reveiw", 3, "Did you mean `review`?"],
  ["pipeline:\n  - review:\n      round: 2", 3, "Did you mean `rounds`?"],
  ["pipeline:\n  - review\n  - implement", 3, "`pipeline[1]`: Too late."],
  ["gates:\n  - lint:\n      tries: x", 3, "must be a number"],
  ["- a", 1, "The file must be a mapping"],
  ["setup: [a]\n\nsetup: [b]", 3, "already set on line 1"],
  ["limits:\n\tworkers: 2", 2, "tab"],
  ["setup: [a]\n---\nsetup: [b]", 2, "second YAML document"],
  ["limits:\n  workers:\u00a02\n  other: 1", 2, "an unusual one"],
  ["```yaml\nsetup: [a]\n```", 1, "Markdown fence"],
  ["setup: [a\n", 1, "not valid YAML"],
  ["setup:\n  - *.py", 2, "put it in quotes"],
  ["setup: &a [*a]", 1, "contains itself"],
  ["agents:\n  __proto__: {}", 2, "`__proto__` cannot be a key"],
  [bomb, 5, "aliases expanded"],
  ["[".repeat(5000), 1, /too deeply|not valid YAML/],
  [`# ${"x".repeat(300_000)}`, 1, "larger than 256 KB"],
])("mistake %# is explained at its line", (text, line, message) => {
  const { errors } = readYaml(text, Schema);
  expect(errors).toMatchObject([{ line }]);
  expect(errors[0].message).toMatch(message);
});

test("several mistakes come in the file's order", () => {
  expect(readYaml("zzz: 1\nlimits: 3\nagents: 4", Schema).errors.map(({ line }) => line)).toEqual([1, 2, 3]);
});

test.each([
  ["UTF-8", Buffer.from("a: é")],
  ["UTF-8 with a mark", Buffer.from("\ufeffa: é")],
  ["UTF-16 LE", Buffer.from("\ufeffa: é", "utf16le")],
  ["UTF-16 BE", Buffer.from("\ufeffa: é", "utf16le").swap16()],
])("%s is decoded", (_, bytes) => {
  expect(decodeText(bytes)).toBe("a: é");
});

test("issues that a refinement passes on from another schema are mended and worded too", () => {
  const Options = z.object({ rounds: z.int() });
  const Outer = z.object({ step: z.unknown() }).superRefine(({ step }, context) => {
    for (const issue of Options.safeParse(step, { reportInput: true }).error?.issues ?? [])
      context.addIssue({ ...issue, message: undefined, path: ["step", ...issue.path] });
  });
  expect(readYaml('step: { rounds: "2" }', Outer).value).toEqual({ step: { rounds: 2 } });
  expect(readYaml("step: { rounds: x }", Outer).errors[0].message).toContain("must be a number, but is the text `x`");
});
