import { expect, test } from "vitest";
import { storyInLinear } from "../trackers/linear/agent-story.ts";
import { agentWorld } from "../trackers/linear/agent-world.ts";

const pipeline = ["implement", "approve-merge", "merge"];

test("a story happens wholly in Linear", () => storyInLinear({ webhooks: true }));

test("a mention asks first; strangers and starters have only their due; a stop beats a merge", async () => {
  const world = await agentWorld({ config: { pipeline } });
  const { member, outsider, linear, sandbox } = world;
  const { id } = await member.createTicket({ labels: [] });
  const last = async () => {
    await world.settle();
    return (await member.session(id)).activities.at(-1).body;
  };
  await outsider.delegate(id);
  expect(await last()).toContain("Only the people whom");
  await member.comment(id, "@legion have a look");
  expect(await last()).toContain("Shall Legion build");
  await world.sweep();
  expect(world.runs()).toEqual([]);

  sandbox.settings.linear.starters = [linear.users.outsider.email];
  await outsider.prompt(id, "start");
  expect(await last()).toContain("Approval needed");
  await outsider.prompt(id, "approve");
  expect(await last()).toContain("lists as approvers");

  const mend = linear.filterDeliveries(() => false);
  await outsider.pressStop(id);
  mend();
  const [pull] = await world.pulls();
  await pull.say("/legion approve");
  expect(await pull.read()).toMatchObject({ merged: false, state: "closed" });
  expect(await last()).toContain("Cancelled by `Outsider`");
  await member.editDescription(id, "Still delegated.");
  await world.sweep();
  expect(await sandbox.app.tasks()).toHaveLength(1);
});

test("an ambiguous ticket gets a question, and one that is taken away stops", async () => {
  const world = await agentWorld({
    config: { pipeline: ["approve-requirements", "implement"], linear: { teams: { eng: { stopped: "Backlog" } } } },
    settings: { repositories: { "project:Till": "acme/shop|acme/till" } },
  });
  const { member } = world;
  const { id } = await member.createTicket({ labels: [], projectId: (await member.createProject("Till")).id });
  await member.delegate(id);
  await world.settle();
  const { options } = (await member.session(id)).activities.at(-1).signalMetadata;
  expect(options.map(({ value }) => value)).toEqual(["acme/shop", "acme/till"]);
  await member.prompt(id, "acme/secrets");
  await world.sweep();
  expect(await world.sandbox.app.tasks()).toEqual([]);

  await member.prompt(id, "acme/shop");
  await world.settle();
  expect(await member.state(id)).toBe("In Progress");
  await member.update(id, { delegateId: null });
  await world.settle();
  expect((await member.session(id)).activities.at(-1).body).toContain("no longer delegated");
  expect(await member.state(id)).toBe("Backlog");
});

test.each([{ unrecorded: false }, { unrecorded: true }])(
  "a stranger's ticket that a triage rule delegates waits for its assignee's word: %j",
  async (options) => {
    const world = await agentWorld({ config: { pipeline } });
    const { member, outsider, linear } = world;
    const { id } = await outsider.createTicket({ labels: [] });
    linear.applyTriageRule(id, { assigneeId: linear.users.member.id, delegateId: linear.agent.id }, options);
    await world.settle();
    await world.sweep();
    expect(await world.sandbox.app.tasks()).toEqual([]);
    expect((await member.session(id)).activities.at(-1).body).toContain("Shall Legion build");

    await member.prompt(id, "start");
    await world.settle();
    expect(await world.pulls()).toHaveLength(1);
  },
);
