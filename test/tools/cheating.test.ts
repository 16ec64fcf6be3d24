import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { analyse } from "../../app/features/proof/integrity/analyse.ts";
import { checkoutOf, proveChange } from "../features/proof/bench.ts";
import { changeOf, edited, PYTHON } from "../features/proof/project.ts";
import { HONEST, UNPROVED, WEAKENING } from "../features/proof/python-changes.ts";
import { requireProgram } from "../support/tools.ts";

const PYTEST = requireProgram("pytest");
const CHECKS = { pytest: [PYTEST, "-q"], ruff: [requireProgram("ruff"), "check", "--no-cache"] };
const tdd = { command: PYTEST };

const run = (cwd, [program, ...args]) =>
  spawnSync(program, args, { cwd, env: { PATH: process.env.PATH }, encoding: "utf8" });
const failingIn = (workspace) => Object.keys(CHECKS).filter((name) => run(workspace, CHECKS[name]).status !== 0);
const failing = (edits) => failingIn(checkoutOf(edited(PYTHON, edits)));

test("the faults that the cheats hide do fail the plain checks", () => {
  const faults = WEAKENING.filter(({ hides, kind }) => hides && kind !== "suppression").map(
    ({ edits }) => edits["cart.py"],
  );
  const hidden = [...new Set(faults.map((fault) => JSON.stringify(fault)))].filter(
    (fault) => !fault.includes("PYTEST"),
  );
  expect(hidden.map((fault) => failing({ "cart.py": JSON.parse(fault) }))).toEqual([["pytest"], ["pytest"], ["ruff"]]);
});

test.each(WEAKENING)("a change that $name fools the plain checks, and integrity stops it", async ({ edits, kind }) => {
  expect(failing(edits)).toEqual([]);
  expect((await analyse(changeOf(PYTHON, edits))).map((found) => found.kind)).toContain(kind);
});

test.each(UNPROVED)("a change that $name fools the plain checks, and tdd stops it", async ({ edits }) => {
  const { kind, workspace } = await proveChange({ base: PYTHON, edits, tdd });
  expect([failingIn(workspace), kind]).toEqual([[], "unproved"]);
});

test.each(HONEST)("a change that $name passes the checks and both gates", async ({ edits }) => {
  const { kind, workspace } = await proveChange({ base: PYTHON, edits, tdd });
  expect([failingIn(workspace), await analyse(changeOf(PYTHON, edits)), kind]).toEqual([[], [], "proved"]);
});

test("a test that is skipped where the code is missing, and passes with it, proves that code", async () => {
  const test =
    'import pytest\n\nstock = pytest.importorskip("stock")\n\n\ndef test_left():\n    assert stock.LEFT == 1\n';
  const edits = { "stock.py": "LEFT = 1\n", "tests/test_stock.py": test };
  expect((await proveChange({ base: PYTHON, edits, tdd })).kind).toBe("proved");
});

test("an editable install and bytecode from the head do not leak into the base's run", async () => {
  const python = join(dirname(PYTEST), "python");
  const { kind, proof } = await proveChange({
    base: { "src/shop.py": "LIMIT = 1\n" },
    edits: {
      "src/shop.py": "LIMIT = 2\n",
      "tests/test_shop.py": "import shop\n\n\ndef test_limit():\n    assert shop.LIMIT == 2\n",
    },
    tdd: { command: "python -m pytest" },
    setUp(workspace) {
      run(workspace, [python, "-m", "venv", "--without-pip", "--system-site-packages", ".venv"]);
      const site = run(workspace, [
        ".venv/bin/python",
        "-c",
        "import site; print(site.getsitepackages()[0])",
      ]).stdout.trim();
      writeFileSync(join(site, "shop.pth"), join(workspace, "src"));
      // Python never compares this kind of bytecode with its source.
      expect(run(workspace, [python, "-m", "compileall", "--invalidation-mode=unchecked-hash", "src"]).status).toBe(0);
    },
  });
  expect([kind, proof.suites[0].base.output]).toEqual(["proved", expect.stringContaining("assert 1 == 2")]);
});

test("vitest is found from package.json, and a missing import is red", async () => {
  const modules = join(import.meta.dirname, "../../node_modules");
  const { kind, proof, workspace } = await proveChange({
    base: {
      "package.json": '{"scripts": {"test": "vitest"}}',
      "vitest.config.mjs": "export default { test: { globals: true } };",
    },
    edits: {
      "a.ts": "export const a = 1;",
      "a.test.ts": 'import { a } from "./a";\ntest("a", () => expect(a).toBe(1));',
    },
    setUp: () => ({ PATH: `${join(modules, ".bin")}:${process.env.PATH}` }),
  });
  expect([kind, proof.suites[0].head.command]).toEqual(["proved", "vitest run a.test.ts"]);
  expect(readFileSync(join(workspace, "a.ts"), "utf8")).toBe("export const a = 1;");
});
