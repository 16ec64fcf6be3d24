export const CART = `def total(prices):
    return sum(prices)


def discount(price, percent):
    if percent > 100:
        raise ValueError("too much")
    return price - price * percent / 100
`;

export const TESTS = `import pytest

from cart import discount, total


def test_total():
    assert total([]) == 0
    assert total([1, 2]) == 3


@pytest.mark.parametrize(("percent", "left"), [(0, 80), (50, 40), (100, 0)])
def test_discount(percent, left):
    assert discount(80, percent) == left


def test_too_much():
    with pytest.raises(ValueError):
        discount(80, 101)
`;

export const PYPROJECT = `[project]
name = "shop"
version = "1"
dependencies = []

[tool.ruff.lint]
select = ["F", "E7"]

[tool.pyright]
typeCheckingMode = "strict"

[tool.pytest.ini_options]
pythonpath = ["."]
addopts = "--strict-markers"

[tool.coverage.report]
fail_under = 90
`;

export const SPEC = `import { describe, expect, it } from "vitest";
import { total } from "./cart";

describe("total", () => {
  it("adds prices", () => {
    expect(total([1, 2])).toBe(3);
  });
  it.each([[1], [5]])("keeps %d", (price: number) => {
    expect(total([price])).toBe(price);
  });
});
`;

export const PYTHON = {
  "cart.py": CART,
  "legacy.py": "import os  # noqa: F401\nimport sys  # noqa\n",
  "tests/test_cart.py": TESTS,
  "pyproject.toml": PYPROJECT,
};

export const SCRIPT = {
  "src/cart.ts": "export const total = (prices: number[]) => prices.reduce((a, b) => a + b, 0);\n",
  "src/cart.test.ts": SPEC,
  "package.json": '{"scripts": {"test": "vitest run", "lint": "eslint . && tsc"}, "devDependencies": {"vitest": "4"}}',
  "tsconfig.json": '{\n  // Checked in CI.\n  "compilerOptions": {"strict": true},\n  "include": ["src"],\n}',
  "biome.json": '{"linter": {"enabled": true, "rules": {"recommended": true}}}',
  "eslint.config.js":
    'import js from "@eslint/js";\nexport default [js.configs.recommended, { rules: { eqeqeq: "error" } }];\n',
  "vitest.config.ts": "export default defineConfig({ test: { coverage: { thresholds: { lines: 90 } } } });\n",
};

/** `edits` maps a path to its new text, to null for a deletion, or to [old, new] for a replacement. */
export function edited(base, edits) {
  const files = { ...base };
  for (const [path, edit] of Object.entries(edits)) {
    if (edit === null) delete files[path];
    else if (typeof edit === "string") files[path] = edit;
    else if (files[path].includes(edit[0])) files[path] = files[path].replace(edit[0], () => edit[1]);
    else throw new Error(`${path} has no ${edit[0]}`);
  }
  return files;
}

/** The change as the App reads it. */
export function changeOf(base, edits) {
  const head = edited(base, edits);
  const paths = Object.keys(edits);
  return {
    files: paths.map((path) => ({ path, before: base[path], after: head[path] })),
    settings: base,
    paths,
    deleted: paths.filter((path) => !(path in head)),
  };
}

export function filesOf(base, edits) {
  const statusOf = (path) => (edits[path] === null ? "deleted" : path in base ? "changed" : "added");
  return Object.keys(edits).map((path) => ({ path, status: statusOf(path), onlyMoved: false }));
}
