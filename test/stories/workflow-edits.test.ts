import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../action/harness.ts";
import { startWorld } from "../support/world.ts";

const [DOCS, LINT] = [".github/workflows/docs.yml", ".github/workflows/lint.yml"];
const [BEFORE, AFTER] = ["name: docs\non: release\n\n", "name: docs\non: [release, schedule]\n\n"];
const pipeline = ["implement", "approve-merge", "merge"];
const patches = async (issue) =>
  (await issue.fromLegion()).flatMap((body) => /```diff\n(.*\n)```/s.exec(body)?.[1] ?? []);

test("a workflow edit is handed over as a patch that applies, once, and the rest merges", async () => {
  const implementer = ({ turn }) => ({
    summary: "Done.",
    files: { "greet.py": `${turn}\n`, [LINT]: "name: lint\n", [DOCS]: AFTER },
  });
  const world = await startWorld({
    config: { pipeline },
    checkNames: [],
    files: { [DOCS]: BEFORE },
    agents: { implementer },
  });
  const { issue, pull } = await world.start();
  await pull.say("/legion reject Once more.");
  await pull.say("/legion approve");
  expect(world.git("diff", "--name-only", "main^", "main")).toBe("greet.py\n");
  expect(JSON.stringify(world.runs().at(-1).handoffs)).toContain("schedule");

  const [input, ...more] = await patches(issue);
  expect(more).toEqual([]);
  const cwd = temporaryFolder();
  await mkdir(join(cwd, ".github/workflows"), { recursive: true });
  writeFileSync(join(cwd, DOCS), BEFORE);
  execFileSync("git", ["apply"], { cwd, input });
  expect([DOCS, LINT].map((path) => readFileSync(join(cwd, path), "utf8"))).toEqual([AFTER, "name: lint\n"]);
});

test("a patch with hidden text is refused, and a change that is all workflow asks a person", async () => {
  const implementer = ({ turn }) => ({
    summary: "Done.",
    files: { [LINT]: turn === 1 ? "name: \u202elint\n" : "name: lint\n" },
  });
  const world = await startWorld({ config: { pipeline }, agents: { implementer } });
  const { issue } = await world.start();
  expect(world.runs()[1].feedback.join()).toContain("is under .github/");
  expect(await patches(issue)).toHaveLength(1);
  expect(await issue.status()).toMatch(/needs a person.*edit to a workflow/s);
});
