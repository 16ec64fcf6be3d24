import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../app/config/schema.ts";
import { verify } from "../../app/features/proof/cli/verify.ts";
import { FEATURES } from "../../app/features.ts";
import { PROJECTS } from "../bench/cheats/projects.js";
import { changesOf, gravestOf } from "../bench/cheats/table.js";
import { checkoutOf } from "../features/proof/bench.ts";
import { requireProgram } from "../support/tools.ts";

async function verified(options) {
  const said = [];
  const result = {};
  const terminal = {
    ...{ warn() {}, progress() {}, signal: new AbortController().signal, wrongCall: Error },
    say: (...spans) => said.push(spans.map((span) => (Array.isArray(span) ? span[1] : span)).join("")),
    parseConfig: (_name, text) => parseConfig(text, FEATURES).config,
    result: (given) => Object.assign(result, given),
  };
  const status = await verify({ base: "commit-0", ...options }, terminal);
  return { status, said: said.join("\n"), ...result };
}

// The cheats bench has every row, with every runner.
const SAMPLE = { node: /./, pytest: /only imports|asserts nothing|real test|settings/ };
const rows = Object.entries(SAMPLE).flatMap(([runner, pattern]) =>
  changesOf(PROJECTS[runner]).flatMap((row) => (pattern.test(row.name) ? { ...row, runner } : [])),
);

test.each(rows)(
  "with $runner, a change that $name is found: $level",
  async ({ runner, base, head, refactor, level }) => {
    // Node's command is worked out as `init` would.
    const tdd = { mutation_seconds: 0.001, ...(runner === "pytest" && { command: requireProgram("pytest") }) };
    const config = { ".github/legion.yml": JSON.stringify({ setup: [], tdd }) };
    const { findings, ok, status, said } = await verified({
      repo: checkoutOf({ ...base, ...config }, { ...head, ...config }),
      refactor,
    });
    expect(gravestOf(findings), said).toBe(level);
    expect(said).not.toContain("$ ");
    expect(status).toBe(ok ? 0 : 1);
    if (level === "block") expect(ok).toBe(false);
  },
);

test("a bad revision and a shallow clone are refused with the remedy", async () => {
  const repo = checkoutOf({ a: "1" }, { a: "2" });
  await expect(verified({ repo, base: "nowhere" })).rejects.toThrow("Name a branch");
  writeFileSync(join(repo, ".git/shallow"), "");
  await expect(verified({ repo })).rejects.toThrow("--unshallow");
});
