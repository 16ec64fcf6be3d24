import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { prepare } from "../../app/cli/local/prepare.ts";
import { readSource } from "../../app/cli/local/source.ts";
import { endingOf } from "../../app/cli/try/ending.ts";
import { folderWith, repositoryWith } from "./legion.ts";

const open = (kind, more = {}) => ({ state: "open", standing: { step: "implement", kind, reason: "", ...more } });
const MERGED = { state: "merged", pull: 5 };

test.each([
  { when: "one child is still at work", children: [open("escalate"), open("run")], outcome: undefined },
  { when: "the rest are merged", children: [open("escalate"), MERGED], outcome: "escalated" },
  { when: "a child waits for a person", children: [open("wait", { needs: "person" })], outcome: "waiting" },
  { when: "the parent is still testing", children: [MERGED], outcome: undefined },
  { when: "the parent is done", goal: { state: "merged" }, children: [MERGED], outcome: "merged" },
  {
    when: "a re-scope may start others",
    goal: { runs: [{ outcome: "running" }] },
    children: [open("escalate"), MERGED],
    outcome: undefined,
  },
])("a graph ends as $outcome when $when", ({ goal, children, outcome }) => {
  const parent = { id: 0, runs: [], ...open("wait"), ...goal };
  const tasks = [parent, ...children.map((child, n) => ({ id: n + 1, parent: 0, runs: [], ...child }))];
  expect(endingOf(parent, tasks)?.outcome).toBe(outcome);
});

async function tddFor(path, text = "") {
  const { usesPython } = await readSource(repositoryWith({ [path]: "", "tools/release.py": "" }));
  const probe = { dir: folderWith(), signal: new AbortController().signal };
  const checks = { test: `echo 'all' of them` };
  return parse((await prepare({ file: { name: "c.yml", text }, checks, ci: true, usesPython, probe })).config).tdd;
}

test("outside Python, the check named test proves the tests, whole, unless the config says how", async () => {
  const { command } = await tddFor("main.go");
  expect(execFileSync("sh", ["-c", `${command} main_test.go`], { encoding: "utf8" })).toBe("all of them\n");
  expect(await tddFor("main.go", "tdd: { command: mine }")).toEqual({ command: "mine" });
  expect(await tddFor("tests/test_a.py")).toBeUndefined();
});
