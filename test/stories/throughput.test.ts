import { expect, test } from "vitest";
import { temporaryFolder } from "../action/harness.ts";
import { runWorkload } from "../bench/simulation/workload.js";
import { startWorld } from "../support/world.ts";

test("an issue with a lesson takes one CI run and one short retro, and only its makers share a job", async () => {
  const { minutes, merges, runs, jobs, checks } = await runWorkload(temporaryFolder(), { lessons: 1 });
  expect(merges).toHaveLength(1);
  expect(minutes).toBeLessThanOrEqual(38);
  expect(checks).toHaveLength(1);
  const rolesOf = (job) => runs.filter((run) => run.job === job.id).map(({ role }) => role);
  expect(jobs.map((job) => rolesOf(job).join(" ")).sort()).toEqual([
    "architect planner implementer retro",
    "critic",
    "prover",
    "reviewer",
    "reviewer",
    "tester",
  ]);
}, 60_000);

test("near the daily limit the tasks in flight are finished, and the next waits whole until there is room", async () => {
  const usage = { cost_usd: 2 };
  const world = await startWorld({
    config: { pipeline: ["implement", "review", "merge"], limits: { workers: 1, max_dollars_per_day: 11 } },
    checkNames: [],
    agents: {
      implementer: ({ issue }) => ({ summary: "Done.", files: { [`${issue.title}.py`]: "1\n" }, usage }),
      reviewer: () => ({ summary: "Fine.", findings: [], usage }),
    },
  });
  await world.start({ title: "first" });
  const reading = world.hold();
  world.script.agents.reviewer = async ({ worker }) => {
    await reading.wait(worker.job.signal);
    return { summary: "Fine.", findings: [], usage };
  };
  const second = await world.start({ title: "second" });
  const { issue } = await world.start({ title: "third" });
  expect(await issue.status()).toMatch(/\$11.00 for 24 hours is kept for the tasks in flight/);
  reading.release();
  await world.settle();
  expect(await second.pull.merged()).toBe(true);
  expect(world.runs("implementer")).toHaveLength(2);
  await world.wait(25 * 60);
  expect(await (await world.pulls())[2].merged()).toBe(true);
});
