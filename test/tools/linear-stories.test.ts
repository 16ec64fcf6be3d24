import { expect, test } from "vitest";
import { rateLimitFault } from "../../app/sandbox/linear/errors.ts";
import { linearUser } from "../support/linear-user.ts";
import { startWorld } from "../support/world.ts";
import { storyInLinear } from "../trackers/linear/agent-story.ts";
import { agentWorld } from "../trackers/linear/agent-world.ts";
import { storyOfAnOutage } from "../trackers/linear/outage-story.ts";

const implementer = ({ issue }) => ({ summary: "Goes with ENG-3.", files: { [`${issue.key}.py`]: "1\n" } });
const built = (world) => world.runs("implementer").map(({ issue }) => issue.title);

test("a story happens wholly in Linear, with webhooks switched off", () => storyInLinear({ webhooks: false }));

test("while Linear limits requests for an hour GitHub's side goes on, short of the merge", () =>
  storyOfAnOutage(() => rateLimitFault({ retryAfterSeconds: 600 })));

test("a ticket that is taken from Legion stops its task however that began, and a new assignee does not", async () => {
  const world = await agentWorld({ config: { pipeline: ["approve-requirements", "implement"] } });
  const { member, outsider, linear } = world;
  const change = async ({ id }, input) => {
    await outsider.update(id, input);
    await world.sweep();
    return (await world.sandbox.app.tasks()).at(-1);
  };
  const cancelled = { state: "cancelled", standing: { reason: "Cancelled by `Outsider`." } };

  const restarted = await member.createTicket({ labels: [] });
  await member.delegate(restarted.id);
  for (const words of ["stop", "start"]) {
    await world.settle();
    await member.prompt(restarted.id, words);
  }
  expect(await change(restarted, { assigneeId: linear.users.outsider.id })).toMatchObject({ state: "open" });
  expect(await change(restarted, { delegateId: null })).toMatchObject(cancelled);
  await member.comment(restarted.id, "/legion start");
  expect(await change(restarted, { priority: 1 })).toMatchObject({ state: "open" });

  linear.filterDeliveries(() => false);
  const labelled = await member.createTicket({ delegateId: linear.otherAgent.id });
  await world.sweep();
  expect(await change(labelled, { delegateId: null })).toMatchObject({ key: "ENG-2", state: "open" });
  expect(await change(labelled, { delegateId: linear.otherAgent.id })).toMatchObject(cancelled);
  await world.sweep();
  expect(await world.sandbox.app.tasks()).toHaveLength(4);
});

test("a ticket that was handed to another agent unheard is not merged", async () => {
  const world = await agentWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const ticket = await world.member.createTicket();
  await world.sweep();
  world.linear.filterDeliveries(() => false);
  await world.outsider.update(ticket.id, { delegateId: world.linear.otherAgent.id });
  const [pull] = await world.pulls();
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(false);
  expect(await world.sandbox.app.tasks()).toMatchObject([{ state: "cancelled" }]);
});

test("priority orders the queue, relations hold work back, and a poll costs the same for any number", async () => {
  const world = await startWorld({ config: { pipeline: ["implement"], limits: { workers: 1 } }, checkNames: [] });
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  const member = linearUser(world.linear);
  const requestsOfAPoll = async () => {
    // The second of these hears of what Legion itself changed after the first.
    await world.sweep();
    await world.sweep();
    let requests = 0;
    const stop = world.linear.onExchange(() => requests++);
    await world.sweep();
    stop();
    return requests;
  };
  const first = await member.createTicket({ title: "first" });
  const blocked = await member.createTicket({ title: "blocked", labels: [], priority: 1 });
  const relation = await member.relate(first.id, "blocks", blocked.id);
  await member.label(blocked.id, "legion");
  const few = await requestsOfAPoll();
  await member.createTicket({ title: "none" });
  await member.createTicket({ title: "low", priority: 4 });
  await member.createTicket({ title: "high", priority: 2 });
  expect([few, await requestsOfAPoll()]).toEqual([3, 3]);
  expect((await member.comments(blocked.id))[0].body).toContain("Blocked by [ENG-1]");

  await member.unrelate(relation.id);
  await world.sweep();
  await member.relate(first.id, "duplicate", blocked.id);
  await member.moveTo(first.id, "Duplicate");
  world.script.agents.implementer = implementer;
  await world.settle();
  expect(built(world)).toEqual(["first", "blocked", "high", "low", "none"]);
  expect((await member.comments(first.id))[0].body).toContain("Legion: stopped");
});
