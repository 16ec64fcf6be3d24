import { expect, test } from "vitest";
import { parseConfig } from "../support/product.ts";
import { configWith, startWorld } from "../support/world.ts";

const CONFIG = ".github/legion.yml";
const WHOLE = [
  "architect",
  "approve-requirements",
  "plan",
  "implement",
  "checks",
  "review",
  "retro",
  "approve-merge",
  "merge",
];
const ROLES = { architect: "architect", plan: "planner", implement: "implementer", review: "reviewer", retro: "retro" };

const without = (...steps) => WHOLE.filter((step) => !steps.includes(step));

test.each(without("implement"))("the pipeline is valid without `%s`", (step) => {
  expect(parseConfig(configWith({ pipeline: without(step) })).ok).toBe(true);
});

// Between them, these leave out every step.
test.each([
  ["architect, checks, approve-merge", "Legion: merged"],
  ["approve-requirements, plan, review", "Legion: merged"],
  ["retro, merge", "Every step of the pipeline has passed"],
  ["implement, checks, review, retro, approve-merge, merge", "Legion: finished"],
])("a task reaches its end without %s", async (out, ends) => {
  const pipeline = without(...out.split(", "));
  const world = await startWorld({ config: { pipeline }, check: () => pipeline.includes("checks") });
  const { issue } = await world.start();
  if (pipeline.includes("approve-requirements")) await issue.say("/legion approve");
  const [pull] = await world.pulls();
  if (pipeline.includes("approve-merge")) await pull.say("/legion approve");

  expect(await issue.status()).toContain(ends);
  expect(
    world
      .runs()
      .flatMap(({ role }) => (role === "critic" ? [] : role))
      .sort(),
  ).toEqual(pipeline.flatMap((step) => ROLES[step] ?? []).sort());
  expect(world.git("ls-tree", "--name-only", "main").includes("greet.py")).toBe(pipeline.includes("merge"));
});

test.each([
  [["merge", "implement"], 2, /`merge` must come after `implement`/],
  [["checks"], 2, /`checks` needs `implement`/],
  [["implement", "merge", "review"], 3, /`merge` must be the last/],
  [["implement", "plan"], 2, /`implement` must come after `plan`/],
  [["implement", "approve-requirements"], 2, /`implement` must come after `approve-requirements`/],
  [["implement", "retro", "review"], 3, /`retro` must come after `review`/],
  [["implement", "checks", "checks"], 4, /listed twice/],
  [["implement", "reveiw"], 3, /Did you mean `review`/],
])("the pipeline %j is an error at line %i", (steps, line, message) => {
  const { errors } = parseConfig(["pipeline:", ...steps.map((step) => `  - ${step}`)].join("\n"));
  expect(errors).toEqual([{ line, message: expect.stringMatching(message) }]);
});

test("a broken config stops old and new work with one comment each, and work resumes when it is mended", async () => {
  const implementer = ({ issue }) => ({ summary: "Add it.", files: { [`${issue.title}.py`]: "VALUE = 1\n" } });
  const world = await startWorld({ agents: { implementer } });
  const underWay = await world.start({ title: "greet" });
  const runsBefore = world.runs().length;

  await world.push("main", { [CONFIG]: `# Legion\nlimts: { workers: 2 }\n${configWith()}` });
  await world.settle();
  await underWay.pull.say("/legion approve");
  const fresh = await world.start({ title: "wave" });
  await world.sweep();
  await world.wait(60);
  for (const { issue } of [underWay, fresh]) {
    expect((await issue.fromLegion()).filter((body) => body.includes("limts"))).toEqual([
      expect.stringMatching(/\.github\/legion\.yml.*line 2.*limts.*limits/s),
    ]);
  }
  expect(await underWay.pull.merged()).toBe(false);
  expect(world.runs()).toHaveLength(runsBefore);

  await world.push("main", { [CONFIG]: configWith() });
  await world.settle();
  expect(await underWay.pull.merged()).toBe(true);
  expect(await fresh.issue.status()).toContain("waiting for approval at `approve-merge`");
  expect(await fresh.issue.status()).not.toContain("limts");
});
