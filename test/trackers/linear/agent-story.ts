import { expect } from "vitest";
import { ROUTES } from "../../../action/protocol/messages.ts";
import { agentWorld } from "./agent-world.ts";

const pipeline = ["architect", "approve-requirements", "implement", "approve-merge", "merge"];
const escalation = {
  completed: "Nothing",
  blocker: "Which language?",
  options: [],
  remaining: "All",
  expertise: "You",
};

/** Delegate, approve, answer an escalation, steer, approve again: all of it in one agent session. */
export async function storyInLinear({ webhooks, watch = () => {} }) {
  const world = await agentWorld({ config: { pipeline }, settings: webhooks ? {} : { webhookSecret: undefined } });
  const { member, linear } = world;
  linear.onExchange(watch);
  if (!webhooks) linear.filterDeliveries(() => false);
  const pass = () => (webhooks ? world.settle() : world.wait(0.5));
  const heard = [];
  const gate = world.hold();
  world.script.agents.implementer = async ({ turn, worker, run, token }) => {
    if (turn === 1) return { summary: "Stuck.", escalation };
    await gate.wait(worker.job.signal);
    heard.push(...(await worker.call(ROUTES.heartbeat, token, { run, usage: {}, steered: [] })).body.steering);
    await worker.call(ROUTES.heartbeat, token, { run, usage: {}, steered: heard.map(({ id }) => id) });
  };
  const { id } = await member.createTicket({ title: "Greet people", description: "Unlike ENG-7.", labels: [] });
  const say = async (words) => {
    await member.prompt(id, words);
    await pass();
    return member.session(id);
  };
  await world.settle();

  await member.delegate(id);
  await pass();
  let session = await member.session(id);
  expect(session.activities[0]).toMatchObject({ type: "thought" });
  expect(session.status).toBe("awaitingInput");
  expect(session.activities.at(-1).signalMetadata.options).toEqual([{ label: "Approve", value: "approve" }]);
  expect(session.plan.map(({ status }) => status).join()).toBe("completed,inProgress,pending,pending,pending");

  session = await say("approve");
  expect(session.activities.at(-1)).toMatchObject({
    type: "elicitation",
    body: expect.stringContaining("Which language?"),
  });

  session = await say("French, please.");
  expect(JSON.stringify(world.runs("implementer")[1])).toContain("French, please.");
  expect(session.activities.at(-1)).toMatchObject({ type: "action", action: "implement" });

  await say("Keep it formal.");
  gate.release();
  await world.settle();
  expect(heard.map(({ text }) => text)).toEqual(["Member says: Keep it formal."]);
  const [pull] = await world.pulls();
  session = await say("Looks good to me!");
  expect(session.activities.at(-1).body).toContain("Plain words do not approve");
  expect(await pull.merged()).toBe(false);

  session = await say("approve");
  expect(await pull.merged()).toBe(true);
  expect(await member.state(id)).toBe("Done");
  expect(session.status).toBe("complete");
  expect(session.plan.every(({ status }) => status === "completed")).toBe(true);
  expect(session.externalLinks.map(({ label }) => label)).toEqual([`Pull request #${pull.number}`, "Actions run"]);
  expect(await world.sandbox.app.tasks()).toHaveLength(1);
  const bodies = (await member.comments(id)).map(({ body }) => body);
  expect(bodies.filter((body) => body.includes("Approval needed"))).toHaveLength(2);
  expect(bodies.filter((body) => body.includes("Which language?"))).toHaveLength(1);
}
