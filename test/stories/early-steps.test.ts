import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const CRITICAL = { severity: "critical", title: "It greets nobody", body: "The name is dropped.", path: "greet.py" };

/** The first run of CI stands still until `finish` gives its result. */
async function duringChecks(agents, { gates = ["review"], checks } = {}) {
  const world = await startWorld({
    config: {
      pipeline: ["implement", "checks", ...gates, "approve-merge", "merge"],
      checks: { required: ["pytest"], rerun_failed: false, ...checks },
    },
    checkNames: ["pytest"],
    agents,
  });
  const ci = world.hold();
  let passes = true;
  world.script.check = async ({ read, signal }) => {
    if (!read("greet.py").includes("version 1")) return true;
    await ci.wait(signal);
    return passes;
  };
  const finish = (result) => {
    passes = result;
    ci.release();
    return world.settle();
  };
  return { world, finish };
}

test("a step that starts early works while CI runs, and is shown only once CI has passed", async () => {
  const { world, finish } = await duringChecks({});
  const { issue, pull } = await world.start();
  expect(world.runs("reviewer")).toHaveLength(1);
  expect(await pull.reviews()).toEqual([]);
  expect(await issue.status()).toContain("working at `checks`");

  await finish(true);
  expect(world.runs("reviewer")).toHaveLength(1);
  expect((await pull.read()).body).toContain("Clean, by `critic`");
  expect(await issue.status()).toContain("waiting for approval");
});

test("when CI fails, what the early step found goes back in the same round", async () => {
  const reviewer = ({ turn }) => ({ summary: "Read.", findings: turn === 1 ? [CRITICAL] : [] });
  const { world, finish } = await duringChecks({ reviewer });
  const { pull } = await world.start();
  expect(world.runs("implementer")).toHaveLength(1);

  await finish(false);
  const [, second, third] = world.runs("implementer");
  expect(second.feedback.join()).toMatch(/"pytest" failed.*It greets nobody/s);
  expect(third).toBeUndefined();
  expect(await pull.reviews()).toEqual([]);
  expect((await pull.read()).body).toContain("1 earlier finding was fixed");
});

test("when CI fails, an early step that is still at work is cancelled", async () => {
  const { world, finish } = await duringChecks({});
  const reading = world.hold();
  world.script.agents.reviewer = async ({ turn, worker }) =>
    void (turn === 1 && (await reading.wait(worker.job.signal)));
  await world.start();
  await finish(false);
  const [{ runs }] = await world.sandbox.app.tasks();
  expect(runs.filter(({ role }) => role === "reviewer").map(({ outcome }) => outcome)).toEqual([
    "cancelled",
    "succeeded",
  ]);
});

const GATES = ["integrity", "tdd", "test", "review"];
const tested =
  (more) =>
  ({ turn }) => ({
    summary: "Add greet.",
    files: { "greet.py": `# version ${turn}\nA = 1\n`, "test_greet.py": "def test_it():\n    assert A\n" },
    ...more,
  });
const roles = (world) => world.runs().map(({ role }) => role);

test.each([
  { checks: {}, during: ["implementer", "prover", "reviewer", "tester"] },
  { checks: { before_gates: true }, during: ["implementer"] },
])("with $checks, $during have worked before CI ends, and none works twice", async ({ checks, during }) => {
  const { world, finish } = await duringChecks({ implementer: tested() }, { gates: GATES, checks });
  const { issue } = await world.start();
  expect(roles(world).sort()).toEqual(during);
  await finish(true);
  expect(roles(world)).toHaveLength(4);
  expect(await issue.status()).toContain("waiting for approval");
});

test("the review does not wait for the proof, and is held again if that ends in a declared refactor", async () => {
  const { world, finish } = await duringChecks(
    { implementer: tested({ refactor: "Only renamed." }) },
    { gates: GATES },
  );
  const proving = world.hold();
  world.script.agents.prover = async ({ worker }) => {
    await proving.wait(worker.job.signal);
    const run = { outcome: "passed", command: "pytest", output: "" };
    return { summary: "", suites: [{ head: run, base: run }] };
  };
  await world.start();
  expect(world.runs("reviewer")).toHaveLength(1);
  proving.release();
  await finish(true);
  expect(world.runs("reviewer").map(({ handoffs }) => handoffs.tdd?.refactor)).toEqual([undefined, "Only renamed."]);
});

test("a finding from a round that was never posted is posted on its line if it is still open", async () => {
  const finding = { ...CRITICAL, severity: "warning", line: 1 };
  const { world, finish } = await duringChecks({ reviewer: () => ({ summary: "Read.", findings: [finding] }) });
  const { pull } = await world.start();
  await finish(false);
  const { data } = await world.client().rest.pulls.listReviewComments({ ...REPO, pull_number: pull.number });
  expect(data.map(({ body }) => body)).toEqual([expect.stringContaining("It greets nobody")]);
});
