import { expect, test } from "vitest";
import { sharedImport, sharedPath } from "../../../app/features/landing/related.ts";

test.each([
  ["shop/cart.py", "", "shop/cart.py", true],
  ["shop/cart.py", "", "web/package-lock.json", true],
  ["shop/cart.py", "", ".github/workflows/ci.yml", true],
  ["pyproject.toml", "", "shop/tax.py", true],
  ["shop/cart.py", "from shop import (\n  tax,\n)", "shop/tax.py", true],
  ["shop/cart.py", "from . import RATE", "shop/__init__.py", true],
  ["web/cart.ts", 'import {\n  rate,\n} from "../sales-tax";', "sales-tax/index.ts", true],
  ["shop/cart.go", "package shop", "shop/tax.go", true],
  ["shop/cart.py", "import os\n\ntax = 1", "shop/tax.py", false],
  ["shop/migrations/0005_cart.py", "", "shop/migrations/0005_tax.py", true],
  ["cart/migrations/0005_total.py", "", "tax/migrations/0005_rate.py", false],
  ["shop/cart.py", "import os", "notes/today.md", false],
])("%s holding %j, and %s: related is %s", (path, text, other, related) => {
  const [one, two] = [[{ path, text }], [{ path: other }]];
  expect(Boolean(sharedPath([path], [other]) ?? sharedImport(one, two))).toBe(related);
  expect(Boolean(sharedPath([other], [path]) ?? sharedImport(two, one))).toBe(related);
});
