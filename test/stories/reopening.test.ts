import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const HABITS = {
  "closing the pull request": ({ pulls }, { pull }, on) =>
    pulls.update({ ...REPO, pull_number: pull.number, state: on ? "open" : "closed" }),
  "closing the issue": ({ issues }, { issue }, on) =>
    issues.update({ ...REPO, issue_number: issue.number, state: on ? "open" : "closed" }),
  "taking the label off": ({ issues }, { issue: { number: issue_number } }, on) =>
    on
      ? issues.addLabels({ ...REPO, issue_number, labels: ["legion"] })
      : issues.removeLabel({ ...REPO, issue_number, name: "legion" }),
};

test("each way of stopping a task can be undone, and no work is done again", async () => {
  const world = await startWorld();
  const started = await world.start();
  const { issue, pull } = started;
  for (const [name, set] of Object.entries(HABITS)) {
    await set(world.client().rest, started, false);
    await world.settle();
    expect(await issue.status(), name).toContain("Legion: stopped");
    await set(world.client().rest, started, true);
    await world.settle();
    expect(await issue.status(), name).toContain("waiting for approval");
  }
  await pull.say("/legion approve");
  expect([await pull.merged(), (await world.pulls()).length]).toEqual([true, 1]);
  expect(world.runs().map(({ role }) => role)).toEqual(["implementer", "reviewer"]);
});
