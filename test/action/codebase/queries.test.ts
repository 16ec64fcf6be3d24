import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { impactOf } from "../../../action/codebase/impact.ts";
import { dependantsOf, dependenciesOf, testsFor } from "../../../action/codebase/queries.ts";
import { codebaseTools } from "../../../action/codebase/tools.ts";
import { aFolder, aRepository, indexOf, SHOP } from "./support.ts";

const paths = (results) => results.map(({ path }) => path);
const flagged = ({ findings }) => findings.map(({ kind, path }) => `${kind} ${path}`);

test("dependants, dependencies and tests come nearest first, and see through a re-export", async () => {
  const index = await indexOf(SHOP);
  expect(dependantsOf(index, ["shop/cart.py"])).toContainEqual({
    path: "shop/invoice.py",
    depth: 1,
    via: "shop/cart.py",
    names: ["total"],
  });
  expect(paths(dependantsOf(index, ["shop/invoice.py"], 2))).toEqual(["shop/mail.py", "tests/test_sending.py"]);
  expect(paths(dependenciesOf(index, ["shop/cart.py"], 5))).toEqual(["shop/tax.py"]);
  expect(testsFor(index, ["shop/cart.py"])).toMatchObject([
    { path: "tests/test_totals.py", depth: 1 },
    { path: "tests/test_sending.py", depth: 3 },
  ]);
  expect(testsFor(index, ["blog/post.py"])).toEqual([]);
});

test("the analysis flags the callers and tests that a list overlooks, until it has them", async () => {
  const index = await indexOf(SHOP);
  const impact = impactOf(index, ["./shop/cart.py", "shop/coupon.py"]);
  expect(flagged(impact)).toEqual([
    "dependant shop/__init__.py",
    "dependant shop/invoice.py",
    "dependant shop/report.py",
    "test tests/test_totals.py",
  ]);
  expect(impact.findings.map(({ body }) => body).join()).toContain("It uses total from shop/cart.py");
  expect(impactOf(index, ["shop/", "tests"]).findings).toEqual([]);
});

test("a language with no parser is answered from history and names", async () => {
  const { commit, index } = aRepository({ "cart.rb": "", "cart_test.rb": "", "schema.sql": "", "other.rb": "" });
  for (const text of "1234") commit({ "cart.rb": text, "schema.sql": text });
  expect(flagged(impactOf(await index(), ["cart.rb"]))).toEqual([
    "test cart_test.rb",
    "companion schema.sql",
    "hotspot cart.rb",
  ]);
});

test("tools bound their answers, and explain bad input", async () => {
  const users = Array.from({ length: 150 }, (_, n) => [`${"long".repeat(20)}${n}.py`, "from core import f"]);
  const index = await indexOf({ "src/core.py": "def f(): ...", ...Object.fromEntries(users) });
  const call = (name, input) =>
    codebaseTools(() => index)
      .find((tool) => tool.name === `codebase_${name}`)
      .call(input);
  const files = ["src/core.py"];
  expect(await call("users", { symbol: "f", limit: 2 })).toMatch(/^.*\n.*\n… and 148 more/);
  expect((await call("dependants", { files, limit: 200 })).length).toBeLessThanOrEqual(8000);
  expect(await call("api", { files })).toBe("def f()  [src/core.py:1, 150 users]");
  expect(await call("tests", { files: ["core.py"] })).toContain("Did you mean src/core.py?");
  await expect(call("dependants", { files, depth: 0 })).rejects.toThrow("depth");
  expect(impactOf(index, files).findings).toHaveLength(8);
});

test("`legion index` prints the index, keeps its cache elsewhere, and answers questions", () => {
  const { root, git } = aRepository(SHOP);
  const env = { PATH: process.env.PATH, XDG_CACHE_HOME: aFolder().root };
  const command = [join(import.meta.dirname, "../../../app/cli/legion.js"), "index", "--repo", root];
  const legion = (...args) => spawnSync(process.execPath, [...command, ...args], { env, encoding: "utf8" });

  const { files, hotspots, ...rest } = JSON.parse(legion("--json").stdout);
  expect(files["shop/cart.py"]).toEqual({
    imports: ["shop/tax.py"],
    tests: ["tests/test_totals.py", "tests/test_sending.py"],
    exports: ["Cart", "total"],
  });
  expect([hotspots[0], rest]).toEqual([{ path: "blog/post.py", commits: 1 }, {}]);
  expect(legion().stdout).toContain("parsed 0 anew");
  expect(String(git("status", "--porcelain", "--ignored"))).toBe("");
  expect(legion("--users", "Cart", "--in", "shop/__init__.py").stdout).toContain("shop/report.py (from shop/cart.py)");
  expect(legion("--api", "absent.py").status).toBe(1);
  expect(legion("--repo", join(root, "absent")).status).toBe(2);
});

test("`legion index` analyses the work in progress, with a coverage report, and explains bad input", () => {
  const { root, write } = aRepository({ ...SHOP, "due.py": "import shop\nshop.rate()\n" });
  write({
    "shop/tax.py": "def rate(country):\n  return 1\n",
    "lcov.info": "SF:shop/tax.py\nDA:1,1\nDA:2,0",
    junk: "x",
  });
  const command = [join(import.meta.dirname, "../../../app/cli/legion.js"), "index", "--no-cache"];
  const legion = (...args) => spawnSync(process.execPath, [...command, ...args], { cwd: root, encoding: "utf8" });

  expect(JSON.parse(legion("--diff", "--coverage", "lcov.info", "--json").stdout)).toMatchObject({
    findings: [{ severity: "warning", path: "due.py" }],
    unreached: [{ path: "shop/tax.py", lines: [2] }],
  });
  expect(legion("--coverage", "junk")).toMatchObject({ status: 0, stderr: expect.stringContaining("was left out") });
  expect(legion("--diff", "absent")).toMatchObject({ status: 2, stderr: expect.stringContaining("Give --diff") });
}, 30_000);
