import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { copyDjango, copyRxjs, LEGION } from "../action/codebase/real-code.js";
import { aFolder, aRepository } from "../action/codebase/support.ts";
import { requireProgram } from "../support/tools.ts";

const json = (cwd, file, ...args) => JSON.parse(execFileSync(file, args, { cwd, stdio: "pipe", maxBuffer: 1e8 }));
const edgesOf = (graph) => new Set(Object.entries(graph).flatMap(([from, all]) => all.map((to) => `${from} -> ${to}`)));

function expectAgreement({ root, theirs, among, atLeast }) {
  const { files } = json(root, process.execPath, LEGION, "index", "--json", "--no-cache");
  const compared = Object.entries(files).filter(([path]) => among.test(path));
  const ours = edgesOf(Object.fromEntries(compared.map(([path, { imports }]) => [path, imports])));
  const extra = [...ours].filter((edge) => !theirs.has(edge));
  const missing = [...theirs].filter((edge) => !ours.has(edge));
  console.log(`${theirs.size} edges; ${extra.length} extra; ${missing.length} missing`, ...extra, ...missing);
  expect(theirs.size).toBeGreaterThan(atLeast);
  expect(1 - extra.length / ours.size, "precision").toBeGreaterThanOrEqual(0.99);
  expect(1 - missing.length / theirs.size, "recall").toBeGreaterThanOrEqual(0.99);
}

test("Django's import edges agree with ruff's", () => {
  const { root } = aFolder();
  copyDjango(join(root, "django"));
  const theirs = edgesOf(json(root, requireProgram("ruff"), "analyze", "graph"));
  expectAgreement({ root, theirs, among: /\.pyi?$/, atLeast: 3000 });
});

test("rxjs's import edges agree with madge's", () => {
  const { root } = aFolder();
  copyRxjs(root);
  const theirs = edgesOf(json(root, requireProgram("madge"), "--json", "--extensions", "ts,js", "."));
  expectAgreement({ root, theirs, among: /\.[jt]s$/, atLeast: 1000 });
});

test("the imports among the packages of Go's own command agree with go list", () => {
  const go = (cwd, ...args) => execFileSync(requireProgram("go"), args, { cwd, encoding: "utf8" }).trim();
  const { root } = aFolder({ "go.mod": "module cmd\n" });
  const source = join(go(root, "env", "GOROOT"), "src/cmd/go/internal");
  cpSync(source, join(root, "go/internal"), { recursive: true, filter: (path) => !/testdata|_test\.go$/.test(path) });
  const { files } = json(root, process.execPath, LEGION, "index", "--json", "--no-cache");
  const listed = go(source, "list", "-f", '{{.ImportPath}}|{{join .GoFiles " "}}|{{join .Imports " "}}', "./...");
  const [ours, theirs] = [{}, {}];
  for (const [name, sources, imports] of listed.split("\n").map((line) => line.split("|"))) {
    const own = sources.split(" ").flatMap((file) => files[`${name.slice("cmd/".length)}/${file}`]?.imports ?? []);
    ours[name] = [...new Set(own.map((path) => `cmd/${dirname(path)}`))].sort();
    theirs[name] = imports.split(" ").filter((path) => path.startsWith("cmd/go/internal/"));
  }
  expect(edgesOf(theirs).size).toBeGreaterThan(200);
  expect(ours).toEqual(theirs);
}, 60_000);

test("the proof's own run of go test shows which changed lines it never reached", () => {
  const shop = aRepository({
    ".github/legion.yml": "tdd: { command: go test -coverprofile=cover.out ./..., mutation_seconds: 0 }",
    "go.mod": "module example.com/shop\ngo 1.21\n",
    "tax.go": "package shop\nfunc Rate(n int) int {\n\treturn 0\n}\n",
  });
  shop.commit({
    "tax.go": "package shop\nfunc Rate(n int) int {\n\tif n < 0 {\n\t\treturn -1\n\t}\n\treturn 20\n}\n",
    "tax_test.go":
      'package shop\nimport "testing"\nfunc TestRate(t *testing.T) {\n\tif Rate(1) != 20 {\n\t\tt.Fail()\n\t}\n}\n',
  });
  const { findings } = json(shop.root, process.execPath, LEGION, "verify", "--base", "HEAD^", "--json");
  expect(findings).toMatchObject([
    { level: "note", path: "tax.go", line: 4, message: expect.stringContaining("never ran") },
  ]);
}, 120_000);
