import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { buildIndex } from "../../../action/codebase/build.ts";
import { linked } from "../../../action/codebase/link.ts";
import { deserialiseIndex, serialiseIndex } from "../../../action/codebase/serialise.ts";
import { summaryOf } from "../../../action/codebase/summary.ts";
import { aFolder, aRepository, indexOf, SHOP } from "./support.ts";

const START = {
  "a.py": "import b\nfrom p import c\ndef é(): ...",
  "b.py": "from p.c import *",
  "p/__init__.py": "from .c import x",
  "p/c.py": "x = 1",
  "test_a.py": "import a",
  "m.ts": 'export * from "./n"; import "@/n";',
  "n.ts": "export const y = <T>(z: T) => z;",
  "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./w/*"]}}}',
};
const path = fc.constantFrom(...Object.keys(START), "src/b.py", "p.py", "n.js", "w/n.tsx", "n/index.ts", "notes.md");
const content = fc.constantFrom(...Object.values(START), "", "def broken(", "\0");
const step = fc.record({
  changes: fc.array(fc.record({ kind: fc.constantFrom("edit", "rename", "delete"), path, to: path, content }), {
    minLength: 1,
    maxLength: 4,
  }),
  record: fc.constantFrom("nothing", "stage", "commit"),
});

test("an updated index equals a cold one, over edits, renames and deletions", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 6 }), async (steps) => {
    const { root, write, git, commit, index: cold } = aRepository(START);
    let previous = await cold();
    for (const { changes, record } of steps) {
      for (const change of changes) {
        const [from, to] = [join(root, change.path), join(root, change.to)];
        if (change.kind === "edit") write({ [change.path]: change.content });
        else if (change.kind === "delete") rmSync(from, { force: true });
        else if (existsSync(from)) {
          mkdirSync(dirname(to), { recursive: true });
          renameSync(from, to);
        }
      }
      if (record === "stage") git("add", "--all");
      if (record === "commit") commit();
      const { index } = await buildIndex({ root, previous: deserialiseIndex(serialiseIndex(previous)) });
      const expected = await cold();
      expect(index).toEqual(expected);
      expect(summaryOf(index)).toEqual(summaryOf(expected));
      previous = index;
    }
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 6 });
});

test("only new content is parsed: not a renamed file, nor an edit that is then committed", async () => {
  const { root, write, git, commit, index } = aRepository(SHOP);
  const previous = await index();
  git("mv", "blog/post.py", "blog/article.py");
  write({ "shop/tax.py": "def vat(): ...\n" });
  const edited = await buildIndex({ root, previous });
  commit();
  expect([edited.parsed, (await buildIndex({ root, previous: edited.index })).parsed]).toEqual([1, 0]);
});

test("damaged bytes are no index", async () => {
  const bytes = serialiseIndex(await indexOf(SHOP));
  expect(deserialiseIndex(bytes.subarray(0, -9))).toBeUndefined();
  expect(deserialiseIndex(Buffer.from("{}"))).toBeUndefined();
});

test("awkward files cost a warning at most, and the rest is indexed", async () => {
  const { root, git, write, index } = aRepository({
    ".gitignore": "ignored.py",
    "good.py": "def fine(): ...",
    "ignored.py": "",
    "node_modules/x/index.js": "",
    "broken.py": "import good\ndef f(:\n",
    "broken.ts": "export const = ;",
    "latin.py": Buffer.from("# coding: latin-1\nimport good\n# café\ndef tea(): ...", "latin1"),
    "wide.py": Buffer.from("\ufeffimport good\r\n", "utf16le"),
    "tab\tand ü.py": "import good",
    "binary.py": Buffer.from([0, 1, 2]),
    "huge.py": "x = 1\n".repeat(200_000),
    "bundle.js": "a();".repeat(5000),
    "chain.js": `x = ${"a +\n".repeat(200_000)} 1`,
    "deep.js": `x = ${"[\n".repeat(50_000)}`,
    "tsconfig.json": "{",
  });
  symlinkSync("loop.py", join(root, "loop.py"));
  symlinkSync(".", join(root, "self"));
  git("add", "loop.py");
  git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor/lib`);
  write({ "vendor/lib/inner.py": "" });

  const built = await index();
  const { files } = summaryOf(built);
  const warned = linked(built).warnings.map((warning) => warning.split(" ")[0]);
  expect(warned).toEqual([
    "binary.py",
    "broken.py",
    "broken.ts",
    "bundle.js",
    "chain.js",
    "deep.js",
    "huge.py",
    "vendor/lib",
    "tsconfig.json",
  ]);
  for (const name of ["broken.py", "latin.py", "wide.py", "tab\tand ü.py"])
    expect(files[name].imports).toEqual(["good.py"]);
  expect(files["latin.py"].exports).toEqual(["tea"]);
  expect(built.paths.filter((name) => /loop|self|ignored|node_modules|vendor/.test(name))).toEqual([]);
});

test("hotspots follow renames, are relative to the folder, and count only what a shallow clone has", async () => {
  const { root, git, commit, index } = aRepository(SHOP);
  commit({ "shop/tax.py": "def rate(): return 1\n" });
  git("mv", "shop/tax.py", "shop/vat.py");
  commit();
  expect(summaryOf(await index()).hotspots[0]).toEqual({ path: "shop/vat.py", commits: 3 });
  expect(summaryOf((await buildIndex({ root: join(root, "shop") })).index).hotspots[0]).toEqual({
    path: "vat.py",
    commits: 3,
  });

  const clone = aFolder();
  clone.git("clone", "--depth=2", `file://${root}`, ".");
  const shallow = await clone.index();
  expect(shallow.warnings).toEqual([expect.stringContaining("shallow clone")]);
  expect(summaryOf(shallow).hotspots).toEqual([{ path: "shop/vat.py", commits: 1 }]);
  clone.git("fetch", "--unshallow");
  expect((await buildIndex({ root: clone.root, previous: shallow })).index).toEqual(await index());
});
