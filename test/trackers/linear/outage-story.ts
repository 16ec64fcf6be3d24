import { expect } from "vitest";
import { linearUser } from "../../support/linear-user.ts";
import { startWorld } from "../../support/world.ts";

/** Linear answers with this fault for an hour, from the plan until after the approval. */
export async function storyOfAnOutage(fault) {
  const config = { pipeline: ["plan", "implement", "checks", "approve-merge", "merge"] };
  const check = ({ read }) => !read("greet.py").includes("version 1");
  const world = await startWorld({ config, checkNames: ["ruff", "pyright", "pytest"], check });
  const gate = world.hold();
  world.script.agents.planner = ({ worker }) => gate.wait(worker.job.signal);
  const member = linearUser(world.linear);
  const { id } = await member.createTicket();
  await world.settle();

  const mend = world.linear.intercept(({ caller }) => (caller === "app" ? fault() : undefined));
  await member.comment(id, "/legion why");
  gate.release();
  await world.settle();
  const [pull] = await world.pulls();
  expect(world.runs("implementer")).toHaveLength(2);
  await pull.say("/legion approve");
  await world.sandbox.restartApp();
  await world.wait(60);
  expect(await pull.merged()).toBe(false);

  mend();
  await world.wait(11);
  await world.sweep();
  expect(await pull.merged()).toBe(true);
  expect(await member.state(id)).toBe("Done");
  const openings = (await member.comments(id)).map(({ body }) => body.split("\n")[0]);
  expect(openings).toEqual([...new Set(openings)]);
  expect(openings).toEqual(expect.arrayContaining(["### Legion: merged"]));
  expect(openings).toHaveLength(3);
}
