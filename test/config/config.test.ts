import { expect, test } from "vitest";
import { familyOf } from "../../app/engine/casting.ts";
import { parseConfig } from "../support/product.ts";

test.each([
  { text: "pipeline:\n  - merge\n  - implement", line: 2, says: "`merge` must come after `implement`" },
  { text: "pipeline: [checks]", line: 1, says: "needs `implement` before it" },
  { text: "pipeline: [implement, merge, review]", line: 1, says: "must be the last" },
  { text: "pipeline: [implement, implement]", line: 1, says: "listed twice" },
  { text: "pipeline:\n  - implement\n  - reveiw", line: 3, says: "Did you mean `review`?" },
  { text: "pipeline:\n  - implement\n  - checks:\n      round: 2", line: 4, says: "Did you mean `rounds`?" },
  { text: "pipeline:\n  - implement\n  - checks:\n    rounds: 2", line: 3, says: "Indent the options" },
  { text: "pipeline:\n  - implement\n  - checks: { back_to: merge }", line: 3, says: "an earlier step" },
  { text: "agents:\n  a: { cli: command }", line: 2, says: "needs `run`" },
  { text: "agents:\n  a: { cli: opencode, model: gpt }", line: 2, says: "provider/name" },
  { text: "agents:\n  one: { cli: claude }\nroles:\n  default: on1", line: 4, says: "Did you mean `one`?" },
  { text: "pipeline:\n  - implement\n  - docs: { skill: docs, agent: gpt }", line: 3, says: "no agent `gpt`" },
  { text: "pipeline:\n  - implement: { skip_if: true }", line: 2, says: "cannot be skipped" },
  { text: "routes:\n  default: [implement]", line: 2, says: "`pipeline` itself" },
  { text: "checks:\n  required: ruff, pytest", line: 2, says: "as a list" },
  { text: "limits:\n  worker: 3", line: 2, says: "workers" },
])("a config is refused at line $line with: $says", ({ text, line, says }) => {
  expect(parseConfig(text).errors).toContainEqual({ line, message: expect.stringContaining(says) });
});

test.each([
  { agent: { cli: "claude", model: "sonnet" }, family: "anthropic" },
  { agent: { cli: "claude" }, family: "anthropic" },
  { agent: { cli: "opencode", model: "anthropic/claude-opus-4-5" }, family: "anthropic" },
  { agent: { cli: "opencode", model: "anthropic/claude-opus-4-5", family: "other" }, family: "anthropic" },
  { agent: { cli: "claude", model: "qwen3-coder", base_url: "https://gateway.example" }, family: "qwen" },
  { agent: { cli: "command", run: "x", family: "Claude" }, family: "anthropic" },
  { agent: { cli: "command", run: "x", family: "In-House" }, family: "in-house" },
  { agent: { cli: "command", run: "x" }, family: "unknown" },
])("$agent is of the family $family", ({ agent, family }) => {
  expect(familyOf(agent)).toBe(family);
});
