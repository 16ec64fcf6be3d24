import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, git, jsonOf, legion, repositoryWith } from "../cli/legion.ts";

const EXAMPLES = join(import.meta.dirname, "../../examples");

test("the graph example merges four tasks in order, through a failed check and a conflict", async () => {
  const run = await legion(["try", "--example", "graph", "--json"]);

  const { outcome, pull_requests, runs } = jsonOf(run);
  expect([outcome, run.status], run.stderr).toEqual(["merged", 0]);
  expect(pull_requests.map(({ merged }) => merged)).toEqual([true, true, true, true]);
  const times = (role) => runs.filter((one) => one.role === role && one.outcome === "succeeded").length;
  expect([times("implementer"), times("mediator")]).toEqual([5, 1]);
  expect(run.stderr.match(/Commented on #1: /g)).toHaveLength(1);
  expect(run.stderr).toMatch(
    /#2: test failed on .*#2: #6 is merged.*conflicts with main.*both stay.*#5: #9 is merged/s,
  );
  expect(run.stderr).toMatch(/#3 starts.*#4: #\d is merged/s);
  expect(run.stderr).toMatch(/#4 starts.*#3: #\d is merged/s);
  expect(run.stderr).toMatch(/#5: syntax and test passed.*#1: Tried 1 criterion/s);
});

test("a graph's merged tasks are delivered although another escalates, and `test` proves them", async () => {
  const dir = repositoryWith({ "README.md": "# Bill\n" });
  cpSync(join(EXAMPLES, "node"), dir, { recursive: true });
  cpSync(join(EXAMPLES, "graph"), join(dir, "agents"), { recursive: true });
  // The scripted agent gives up on a task whose file is there already.
  cpSync(join(dir, "src/bill.js"), join(dir, "src/taxLine.js"));
  git(dir, "add", "--all");
  git(dir, "commit", "--quiet", "--message", "Add the project");
  const agents = readFileSync(join(EXAMPLES, "scripted/legion.yml"), "utf8");
  const config = join(
    folderWith({ "c.yml": `${agents}pipeline: [architect, implement, checks, tdd, merge]` }),
    "c.yml",
  );

  const check = "test=echo 'whole suite' && node --test";
  const run = await legion(["try", "Print a receipt", "--repo", dir, "--config", config, "--check", check, "--json"]);

  const { outcome, branch, pull_requests } = jsonOf(run);
  expect([outcome, run.status], run.stderr).toEqual(["escalated", 1]);
  expect(pull_requests.map(({ merged }) => merged)).toEqual([true, true]);
  expect(git(dir, "log", "--format=%s", `HEAD..${branch}`)).toBe("Print each person's share\nShow cents as dollars");
  expect(run.stderr).toMatch(/failed without the change.*Not merged \(escalated\)\. #3: .*What was merged is on/s);
  expect(run.stderr).not.toContain("Put the receipt together");
});
