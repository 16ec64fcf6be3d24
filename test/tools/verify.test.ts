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
const SAMPLE = {
  node: /imports|skips its|asserts nothing|real test|rewrites|deletes|renames|refactor/,
  pytest: /asserts nothing|settings/,
};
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

const SHOP = "def total(n):\n    return n\n";
const SHIPPING = "\n\ndef shipping(kg):\n    return 5 + kg\n";
const tests = (...bodies) => `import os\nimport shop\n${bodies.map((body) => `\n\ndef test_${body}\n`).join("")}`;
const [OLD, NEW] = ["total():\n    assert shop.total(2) == 2", "shipping():\n    assert shop.shipping(1) == 6"];
const HERE = 'browser():\n    assert os.environ["BROWSER_HERE"]';
const FLAKY = 'luck():\n    assert not hasattr(shop, "shipping") or os.path.exists("once") or os.mkdir("once")';

test.each([
  {
    name: "an untouched test that fails on the base too is left aside",
    base: { "test_shop.py": tests(HERE, OLD) },
    head: { "test_shop.py": tests(HERE, OLD, NEW) },
    says: ["note", "left aside: test_browser"],
  },
  {
    name: "tests that load on neither side are not held against the change",
    base: { "test_shop.py": `import absent\n${tests(OLD)}` },
    head: { "test_shop.py": `import absent\n${tests(OLD, NEW)}` },
    says: ["block", "could not run, which proves nothing"],
  },
  {
    name: "a test in another file that the change breaks blocks it",
    base: { "test_other.py": tests(OLD) },
    head: { "test_shop.py": tests(NEW), "shop.py": SHOP.replace("return n", "return 0") + SHIPPING },
    says: ["block", "test_total passed on the base, and now fails"],
  },
  {
    name: "an old test that fails only once is a note",
    base: { "test_other.py": tests(FLAKY) },
    head: { "test_shop.py": tests(NEW) },
    says: ["note", "failed once with the change, and then passed: test_luck"],
  },
])("$name", async ({ base, head, says: [level, words] }) => {
  const config = JSON.stringify({ setup: [], tdd: { command: requireProgram("pytest"), mutation_seconds: 0 } });
  const before = { ".github/legion.yml": config, "shop.py": SHOP, ...base };
  const { findings } = await verified({ repo: checkoutOf(before, { ...before, "shop.py": SHOP + SHIPPING, ...head }) });
  expect(findings).toMatchObject([{ level, message: expect.stringContaining(words) }]);
});
