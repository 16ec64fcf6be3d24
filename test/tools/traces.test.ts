import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LEGION } from "../action/codebase/real-code.js";
import { aFolder, aRepository } from "../action/codebase/support.ts";
import { requireProgram } from "../support/tools.ts";

/** In each, `checkout` calls the method `total`, which calls `rate`, which fails. */
const PROGRAMS = {
  python: {
    files: {
      "main.py": "from shop.cart import Cart\ndef checkout():\n    return Cart().total()\ncheckout()\n",
      "shop/cart.py":
        "import json\nclass Cart:\n    def total(self):\n        return rate()\ndef rate():\n    json.loads('')\n",
    },
    run: [["python", "main.py"]],
    frames: ["main.py ", "main.py checkout", "shop/cart.py Cart.total", "shop/cart.py rate"],
  },
  javascript: {
    files: {
      "main.mjs":
        "import { Cart } from './shop/cart.mjs';\nconst checkout = async () => {\n  await new Cart().total();\n};\nawait checkout();\n",
      "shop/cart.mjs":
        "export class Cart {\n  async total() {\n    await 0;\n    return rate();\n  }\n}\nfunction rate() {\n  throw new Error('no');\n}\n",
    },
    run: [["node", "main.mjs"]],
    frames: ["shop/cart.mjs rate", "shop/cart.mjs Cart.total", "main.mjs checkout", "main.mjs "],
  },
  go: {
    files: {
      "go.mod": "module example.com/shop\ngo 1.21\n",
      "main.go":
        'package main\nimport "example.com/shop/cart"\nfunc checkout() {\n\tnew(cart.Cart).Total()\n}\nfunc main() {\n\tcheckout()\n}\n',
      "cart/cart.go":
        'package cart\ntype Cart struct{}\nfunc (c *Cart) Total() {\n\trate()\n}\nfunc rate() {\n\tpanic("no")\n}\n',
    },
    run: [["go", "run", "."]],
    frames: ["cart/cart.go rate", "cart/cart.go Cart.Total", "main.go checkout", "main.go main"],
  },
  rust: {
    files: {
      "src/main.rs": "mod cart;\nfn checkout() {\n    cart::Cart.total();\n}\nfn main() {\n    checkout();\n}\n",
      "src/cart.rs":
        'pub struct Cart;\nimpl Cart {\n    pub fn total(&self) {\n        rate();\n    }\n}\nfn rate() {\n    panic!("no");\n}\n',
    },
    run: [["rustc", "-g", "-o", "shop", "src/main.rs"], ["./shop"]],
    frames: ["src/cart.rs rate", "src/cart.rs Cart.total", "src/main.rs checkout", "src/main.rs main"],
  },
  java: {
    files: {
      "src/shop/Main.java":
        "package shop;\npublic class Main {\n  static void checkout() {\n    new Cart().total();\n  }\n  public static void main(String[] a) {\n    checkout();\n  }\n}\n",
      "src/shop/Cart.java":
        'package shop;\nclass Cart {\n  void total() {\n    rate();\n  }\n  static void rate() {\n    Integer.parseInt("x");\n  }\n}\n',
    },
    run: [
      ["javac", "-d", "out", "src/shop/Main.java", "src/shop/Cart.java"],
      ["java", "-cp", "out", "shop.Main"],
    ],
    frames: ["Cart.java Cart.rate", "Cart.java Cart.total", "Main.java Main.checkout", "Main.java Main.main"].map(
      (frame) => `src/shop/${frame}`,
    ),
  },
};

test.each(Object.keys(PROGRAMS))(
  "a real %s trace from another folder and older lines finds its functions",
  (language) => {
    const { files, run, frames } = PROGRAMS[language];
    const deployed = aFolder(files);
    const env = { ...process.env, RUST_BACKTRACE: "1" };
    const outputs = run.map(([name, ...args]) =>
      spawnSync(name.startsWith(".") ? name : requireProgram(name), args, {
        cwd: deployed.root,
        env,
        encoding: "utf8",
      }),
    );
    deployed.write({ "app.log": outputs.at(-1).stderr });

    const moved = Object.entries(files).map(([path, text]) => [`services/shop/${path}`, "\n".repeat(40) + text]);
    const { root } = aRepository(Object.fromEntries(moved));
    const args = ["index", "--repo", root, "--no-cache", "--json", "--trace", join(deployed.root, "app.log")];
    const found = JSON.parse(spawnSync(process.execPath, [LEGION, ...args], { encoding: "utf8" }).stdout).frames;
    expect(found.map(({ path, symbol }) => `${path.replace("services/shop/", "")} ${symbol}`)).toEqual(frames);
    // Where a frame calls the next, the very line is found.
    const total = found.find(({ symbol }) => /total$/i.test(symbol));
    expect(total).toMatchObject({ line: total.logged_line + 40, changes: [expect.stringContaining("Change")] });
  },
  120_000,
);
