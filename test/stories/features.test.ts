import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { z } from "zod";
import { defineStep, gateOptions } from "../../app/engine/step.ts";
import { pass } from "../../app/engine/verdict.ts";
import { ESSENTIAL, FEATURES } from "../../app/features.ts";
import { startLegion } from "../../app/legion.ts";
import { startWorld } from "../support/world.ts";

const OPTIONAL = FEATURES.filter((feature) => !ESSENTIAL.includes(feature));
const FILES = { "greet.py": "GREETING = 1\n", "tests/test_greet.py": "def test_it():\n    assert greet()\n" };

function worldWith(features, given) {
  const agents = { implementer: () => ({ summary: "Greet.", files: FILES }) };
  return startWorld({ agents, ...given, startApp: (options) => startLegion({ ...options, features }) });
}

test.each(OPTIONAL)("without $name, the default pipeline takes an issue to a merge", async (left) => {
  const world = await worldWith(
    FEATURES.filter((feature) => feature !== left),
    { config: { pipeline: undefined } },
  );
  const { issue } = await world.start();
  if ((await issue.labels()).includes("needs-approval")) await issue.say("/legion approve");
  const [pull] = await world.pulls();
  if (!(await pull.merged())) await pull.say("/legion approve");

  expect(await pull.merged()).toBe(true);
  for (const { name } of left.steps ?? []) expect(await issue.status()).not.toContain(`\`${name}\``);
  for (const { name } of left.commands?.slice(0, 1) ?? []) {
    await issue.say(`/legion ${name}`);
    expect((await issue.fromLegion()).at(-1)).toContain("There is no command");
  }
});

test.each(OPTIONAL)("nothing but the list imports $name", ({ name }) => {
  const pattern = `from "(\\.\\./|[./]*features/|\\.\\./\\.\\./)${name}/`;
  const importers = execFileSync("git", ["grep", "--untracked", "-lE", pattern, "app"], { encoding: "utf8" });
  expect(importers.trim().split("\n")).toEqual(["app/features.ts"]);
});

const sizer = (verdict) => ({
  name: "size",
  steps: [
    defineStep({
      name: "measure",
      options: gateOptions({}),
      reads: [],
      provides: "size",
      optional: true,
      decide: () => verdict,
    }),
    defineStep({ name: "judge", options: z.any(), reads: [], needs: ["size"], decide: () => pass("Small.") }),
  ],
});

test("a new step joins no pipeline that does not list it", async () => {
  const world = await worldWith([...FEATURES, sizer(pass("Measured."))], { config: { pipeline: undefined } });
  const { issue } = await world.start();
  expect(await issue.status()).toContain("`approve-requirements`");
  expect(await issue.status()).not.toContain("`measure`");
});

test("a required gate whose input was never provided does not pass", async () => {
  const pipeline = ["implement", { measure: { skip_if: true } }, "judge", "merge"];
  const world = await worldWith([...FEATURES, sizer(pass("Measured."))], { config: { pipeline } });
  const { issue, pull } = await world.start();
  expect(await issue.status()).toContain("The step `judge` needs the size, which no step has provided.");
  expect(await pull.merged()).toBe(false);
});
