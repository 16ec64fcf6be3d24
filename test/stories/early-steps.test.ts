import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

const CRITICAL = { severity: "critical", title: "It greets nobody", body: "The name is dropped.", path: "greet.py" };

/** The review starts early, and the first run of CI stands still until `finish` gives its result. */
async function duringChecks(agents) {
  const world = await startWorld({
    config: {
      pipeline: ["implement", "checks", { review: { early: true } }, "approve-merge", "merge"],
      checks: { required: ["pytest"], rerun_failed: false },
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
  expect(await pull.reviews()).toHaveLength(1);
  expect(await issue.status()).toContain("waiting for approval");
});

test("when CI fails, what the early step found goes back in the same round", async () => {
  const reviewer = ({ turn }) => ({ summary: "Read.", findings: turn === 1 ? [CRITICAL] : [] });
  const { world, finish } = await duringChecks({ reviewer });
  const { pull } = await world.start();
  const first = await pull.head();
  expect(world.runs("implementer")).toHaveLength(1);

  await finish(false);
  const [, second, third] = world.runs("implementer");
  expect(second.feedback.join()).toMatch(/"pytest" failed.*It greets nobody/s);
  expect(third).toBeUndefined();
  expect((await pull.reviews()).map(({ commit_id }) => commit_id)).not.toContain(first);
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
