import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { copyDjango, copyRxjs, LEGION } from "../action/codebase/real-code.js";
import { aFolder } from "../action/codebase/support.ts";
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
