import { expect, test } from "vitest";
import { importsOf } from "../../../action/codebase/link.ts";
import { apiOf, dependantsOf, testsFor } from "../../../action/codebase/queries.ts";
import { impactOfDiff, impactOfPlan } from "../../../action/codebase/symbols/impact.ts";
import { findSymbols, usesOf } from "../../../action/codebase/symbols/uses.ts";
import { diffOf, indexOf, snapshotOf } from "./support.ts";

const GO = {
  "go.mod": "module example.com/shop/v2\n",
  "cart/cart.go":
    "package basket\ntype Cart struct{ n int }\nfunc New() (*Cart, error) { return &Cart{n: rate()}, nil }",
  "cart/add.go": "package basket\nfunc (c *Cart) Add(n int) {}\nfunc rate() int { return 1 }",
  "cart/sum_test.go": "package basket\nfunc TestRate(t *testing.T) { rate() }",
  "main.go": `package main
import ("fmt"; "example.com/shop/v2/cart")
func main() {
  c, _ := basket.New()
  c.Add(1)
  var wg sync.WaitGroup
  wg.Add(1)
}`,
};
const RUST = {
  "core/Cargo.toml": '[package]\nname = "shop-core"\n',
  "core/src/lib.rs": "pub mod cart;\nmod more;\npub use crate::cart::{Cart, tax::rate};",
  "core/src/cart.rs": "pub mod tax;\npub struct Cart;\nimpl Cart { pub fn new() -> Self { tax::rate(1); Cart } }",
  "core/src/cart/tax.rs":
    "pub fn rate(n: u8) -> u8 { n }\n#[cfg(test)]\nmod tests {\n  use super::*;\n  fn one() { assert_eq!(rate(1), 1); }\n}",
  "core/src/more.rs": "use super::cart::Cart;\nimpl Cart { pub fn add(&self, n: u8) {} }",
  "app/Cargo.toml": '[package]\nname = "app"\n',
  "app/src/main.rs":
    "use shop_core::Cart;\nfn main() {\n  let c = Cart::new();\n  c.add(shop_core::rate(2));\n  Cart::add(&c, 1);\n}",
};
const JAVA = {
  "src/main/java/shop/Cart.java":
    "package shop;\npublic class Cart {\n  public Cart(int n) {}\n  public void add(int n) {}\n  public static int rate(int n) { return n; }\n}",
  "src/main/java/shop/Big.java": "package shop;\nclass Big extends Cart {\n  Big() { super(1); add(1); }\n}",
  "src/test/java/web/PageTest.java": `package web;
import static shop.Cart.rate;
import shop.*;
class PageTest {
  private Cart cart = new Cart(2);
  @Test void adds(List<String> list) { cart.add(rate(1)); list.add("x"); }
}`,
};
const PYTHON = {
  "shop/__init__.py": "from .cart import total as summed, Cart",
  "shop/cart.py":
    "def total(a, b): ...\nclass Cart:\n  def __init__(self, n): ...\n  def add(self, n): ...\n  def fill(self): self.add(1)",
  "shop/big.py": "from .cart import Cart\nclass Big(Cart):\n  def add(self, n): super().add(n)\nBig(1)",
  "app.py": `import shop
def run(cart: "shop.Cart | None", seen: set):
  cart.add(shop.summed(1, 2))
  seen.add(1)
def other(total): total(1)`,
};
const SCRIPT = {
  "cart.ts":
    "export default function total(a: number) {}\nexport class Cart {\n  constructor(n: number) {}\n  add(n: number) {}\n}\nexport const rate = (n: number) => n;",
  "index.ts": "export * from './cart.js';",
  "page.tsx":
    "import sum from './cart';\nimport * as shop from './index';\nit('adds', () => {\n  const cart = new shop.Cart(1);\n  cart.add(sum(1));\n  [1].map((rate) => rate(1));\n});",
  "old.cjs": "const { rate } = require('./cart');\nexports.f = function () { return { x: rate(1) }; };",
};
const PROJECTS = { GO, RUST, JAVA, PYTHON, SCRIPT };

test.each([
  ["GO", "Cart.Add", "main.go:5"],
  ["GO", "rate", "cart/cart.go:3 cart/sum_test.go:2"],
  ["RUST", "rate", "app/src/main.rs:4 core/src/cart.rs:3 core/src/cart/tax.rs:5"],
  ["RUST", "Cart::add", "app/src/main.rs:4 app/src/main.rs:5"],
  ["JAVA", "Cart.add", "src/main/java/shop/Big.java:3 src/test/java/web/PageTest.java:6"],
  ["JAVA", "Cart.constructor", "src/main/java/shop/Big.java:3 src/test/java/web/PageTest.java:5"],
  ["JAVA", "rate", "src/test/java/web/PageTest.java:6"],
  ["PYTHON", "total", "app.py:3 shop/__init__.py:1"],
  ["PYTHON", "Cart.add", "app.py:3 shop/big.py:3 shop/cart.py:5"],
  ["PYTHON", "Cart.__init__", "shop/big.py:4"],
  ["SCRIPT", "total", "page.tsx:1 page.tsx:5"],
  ["SCRIPT", "Cart.add", "page.tsx:5"],
  ["SCRIPT", "Cart.constructor", "page.tsx:4"],
  ["SCRIPT", "rate", "old.cjs:1 old.cjs:2"],
])("%s: the uses of %s are found, and no namesake's", async (project, name, expected) => {
  const snapshot = await snapshotOf(PROJECTS[project]);
  const { uses } = usesOf(snapshot, findSymbols(snapshot, name)[0]);
  expect(uses.map(({ path, reference }) => `${path}:${reference.line}`).join(" ")).toBe(expected);
  expect(uses.map(({ certainty }) => certainty)).toEqual(uses.map(() => "sure"));
});

test("Go, Rust and Java have imports, dependants, tests and public names", async () => {
  const index = await indexOf({ ...GO, ...RUST, ...JAVA, "bad.go": "package main\nfunc (", "x/Cargo.toml": "[" });
  expect(importsOf(index, "main.go")).toEqual(["cart/add.go", "cart/cart.go"]);
  expect(importsOf(index, "cart/cart.go")).toEqual([]);
  expect(testsFor(index, ["cart/add.go"])).toMatchObject([{ path: "cart/sum_test.go", depth: 1 }]);
  expect(importsOf(index, "core/src/lib.rs")).toEqual(["core/src/cart.rs", "core/src/cart/tax.rs", "core/src/more.rs"]);
  expect(dependantsOf(index, ["core/src/cart/tax.rs"])).toContainEqual(
    expect.objectContaining({ path: "app/src/main.rs", names: ["rate"] }),
  );
  expect(testsFor(index, ["core/src/cart/tax.rs"])[0].path).toBe("core/src/cart/tax.rs");
  expect(testsFor(index, ["src/main/java/shop/Cart.java"])[0].path).toBe("src/test/java/web/PageTest.java");
  expect(apiOf(index, "cart/cart.go").map(({ signature }) => signature)).toContain("func New() (*Cart, error)");
  expect(apiOf(index, "cart/add.go")).toEqual([]);
  expect(apiOf(index, "src/main/java/shop/Cart.java")[0].members).toContain("public void add(int n)");
  expect(index.warnings.join()).toContain("bad.go has a syntax error on line 2");
});

const PAGE = "src/test/java/web/PageTest.java";
const CART = "src/main/java/shop/Cart.java";

test.each([
  ["PYTHON", "shop/cart.py", "total(a, b): ...", "total(a, b): return 1", ""],
  ["PYTHON", "shop/cart.py", "total(a, b)", "total(a: int, b: int) -> int", ""],
  ["PYTHON", "shop/cart.py", "total(a, b)", "total(a, b, c=1)", "note app.py:3"],
  ["PYTHON", "shop/cart.py", "total(a, b)", "total(a, b, c)", "warning app.py:3"],
  ["PYTHON", "shop/cart.py", "total(a, b)", "total(a, *, b)", "warning app.py:3"],
  ["PYTHON", "shop/cart.py", "total(a, b)", "total(b, a)", "warning app.py:3"],
  ["PYTHON", "shop/cart.py", "def total", "async def total", "warning app.py:3"],
  ["PYTHON", "shop/cart.py", "def total", "def grand_total", "warning app.py:3"],
  ["PYTHON", "shop/cart.py", "def total(a, b): ...", "from math import fsum as total", ""],
  ["PYTHON", "shop/cart.py", "__init__(self, n)", "__init__(self)", "warning shop/big.py:4"],
  ["PYTHON", "shop/cart.py", "def add", "def put", "warning app.py:3"],
  ["PYTHON", "shop/cart.py", "def total(a, b)", "def total(a, b", "note "],
  ["SCRIPT", "cart.ts", "add(n: number)", "add(n: number, m?: number)", "note page.tsx:5"],
  ["SCRIPT", "cart.ts", "add(n: number)", "add(n: number | string)", "note page.tsx:5"],
  ["SCRIPT", "cart.ts", "(n: number) => n", "(n: number, m: number) => n", "warning old.cjs:2"],
  ["SCRIPT", "cart.ts", "add(n: number) {}", "add(m: number); add(m: unknown) {}", "note page.tsx:5"],
  ["SCRIPT", "cart.ts", "const rate", "const tax", "warning old.cjs:1"],
  ["GO", "cart/add.go", "Add(n int)", "Add(n, m int)", "warning main.go:5"],
  ["GO", "cart/add.go", "Add(n int)", "Add(n int, more ...int)", "note main.go:5"],
  ["GO", "cart/add.go", "Add(n int)", "Add(n string)", "warning main.go:5"],
  ["GO", "cart/cart.go", "func New", "func Make", "warning main.go:4"],
  ["RUST", "core/src/more.rs", "n: u8", "count: u8", "note app/src/main.rs:4"],
  ["RUST", "core/src/more.rs", "n: u8", "n: u8, m: u8", "warning app/src/main.rs:4"],
  ["RUST", "core/src/cart.rs", "fn new", "fn make", "warning app/src/main.rs:3"],
  ["JAVA", CART, "rate(int n)", "rate(int n, int m)", `warning ${PAGE}:6`],
  ["JAVA", CART, "public void add(int n) {}", "public void add(int n) {} void add(int n, int m) {}", ""],
  ["JAVA", CART, "int rate", "int tax", `warning ${PAGE}:6`],
])("%s: in %s, %j becomes %j", async (project, path, from, to, expected) => {
  const files = PROJECTS[project];
  const { findings } = impactOfDiff(await diffOf(files, { [path]: files[path].replace(from, to) }));
  const said = findings.map(({ severity, body }) => `${severity} ${/\S+\.\w+:\d+/.exec(body) ?? ""}`);
  expect(said.join()).toBe(expected);
});

test("a change that brings its callers along, or moves a function, draws nothing", async () => {
  const total = PYTHON["shop/cart.py"].split("\n");
  const edits = {
    "shop/cart.py": total.slice(1).join("\n"),
    "shop/sums.py": "def total(a, b, c): ...",
    "shop/__init__.py": "from .sums import total as summed\nfrom .cart import Cart",
  };
  const updated = { ...edits, "app.py": PYTHON["app.py"].replace("1, 2", "1, 2, 3") };
  expect(impactOfDiff(await diffOf(PYTHON, updated)).findings).toEqual([]);
  expect(impactOfDiff(await diffOf(PYTHON, edits)).findings).toMatchObject([{ severity: "warning", path: "app.py" }]);
});

test("a Java call that an inherited overload still takes is no warning", async () => {
  const big = "src/main/java/shop/Big.java";
  const withAdd = (parameters) => JAVA[big].replace(/}$/, `void add(${parameters}) {}\n}`);
  const { findings } = impactOfDiff(
    await diffOf({ ...JAVA, [big]: withAdd("int n") }, { [big]: withAdd("int n, int m") }),
  );
  expect(findings.filter(({ severity }) => severity === "warning")).toEqual([]);
});

test("a changed body lists its own callers and tests, and a plan is warned only of what it breaks", async () => {
  const files = {
    "ui.py": "def style(): ...\ndef edit(): ...",
    "a.py": "from ui import style\ndef shout(): style()",
    "b.py": "from ui import edit",
    "test_a.py": "import a\ndef test_shout(): a.shout()",
    "test_b.py": "import b",
  };
  const diff = await diffOf(files, { "ui.py": "def style(): return 1\ndef edit():\n  # Later.\n  ..." });
  const reach = { dependants: ["a.py"], tests: ["test_a.py"], findings: [] };
  expect(impactOfDiff(diff)).toMatchObject({
    ...reach,
    symbols: [{ name: "style", tests: "test_a.py:2 in test_shout" }],
  });

  const plan = (more) => impactOfPlan(diff.before, { files: ["ui.py"], ...more });
  expect(plan({})).toMatchObject({ dependants: ["a.py", "b.py"], findings: [] });
  expect(plan({ symbols: ["style"] })).toMatchObject(reach);
  expect(plan({ breaks: ["style"] }).findings).toMatchObject([{ kind: "caller", path: "a.py" }]);
  expect(plan({ breaks: ["style"], files: ["ui.py", "a.py"] }).findings).toEqual([]);
  expect(plan({ breaks: ["stile"] }).findings).toMatchObject([{ severity: "note", title: "Not analysed" }]);
});
