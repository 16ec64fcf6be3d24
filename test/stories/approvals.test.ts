import { expect, test } from "vitest";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";

const MERGE_GATE = ["implement", "approve-merge", "merge"];
const BOTH_GATES = ["architect", "approve-requirements", ...MERGE_GATE];

const requests = async (thread) => (await thread.fromLegion()).filter((body) => body.includes("Approval needed"));

/** Does something whose webhooks are held back, and returns a function that delivers them. */
async function withLateDelivery(world, act) {
  const late = [];
  const mend = world.github.filterDeliveries((delivery) => late.push(delivery) === 0);
  await act();
  mend();
  return async () => {
    for (const delivery of late) await world.github.redeliver(delivery);
    await world.settle();
  };
}

test("an early approval counts when its gate is reached, unless the head has moved since", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "review", "approve-merge", "merge"] } });
  const gate = world.hold();
  world.script.agents.reviewer = ({ worker }) => gate.wait(worker.job.signal);
  const [{ pull: kept }, { pull: moved }] = [await world.start(), await world.start()];
  await kept.say("/legion approve");
  await moved.say("/legion approve");
  await moved.push({ "late.py": "LATE = 1\n" });
  await world.settle();
  expect(await kept.merged()).toBe(false);

  gate.release();
  await world.settle();
  expect(await kept.merged()).toBe(true);
  expect(await requests(kept)).toEqual([]);
  expect(await moved.merged()).toBe(false);
  expect(await requests(moved)).toHaveLength(1);
});

test("an approval is for the head that Legion had seen before it was written", async () => {
  const world = await startWorld({ config: { pipeline: MERGE_GATE } });
  const { pull } = await world.start();
  const first = await pull.head();

  const deliverApproval = await withLateDelivery(world, () => pull.comment("/legion approve"));
  const second = await pull.push({ "late.py": "LATE = 1\n" });
  await world.settle();
  await deliverApproval();
  expect(await pull.merged()).toBe(false);
  expect(await requests(pull)).toEqual([expect.any(String), expect.stringContaining(`${first}..${second}`)]);

  const deliverPush = await withLateDelivery(world, () => pull.push({ "later.py": "LATER = 1\n" }));
  await pull.say("/legion approve");
  await deliverPush();
  expect(await pull.merged()).toBe(false);
  expect(await requests(pull)).toHaveLength(3);

  const deliverLast = await withLateDelivery(world, () => pull.comment("/legion approve"));
  await world.wait(20);
  await deliverLast();
  expect(await pull.merged()).toBe(true);
});

test("a GitHub review approves when it is a writer's, and of the present head", async () => {
  const world = await startWorld({ config: { pipeline: MERGE_GATE } });
  const { pull } = await world.start();
  const old = await pull.head();
  await pull.push({ "late.py": "LATE = 1\n" });
  await pull.review("APPROVE", { commit_id: old });
  await pull.review("APPROVE", { as: "reader" });
  await pull.review("COMMENT", { as: "admin" });
  await world.settle();
  expect(await pull.merged()).toBe(false);

  await pull.review("APPROVE");
  await world.settle();
  expect(await pull.merged()).toBe(true);
});

test("the `approved` label counts once, and only after the request", async () => {
  const world = await startWorld({ config: { pipeline: BOTH_GATES } });
  const { issue } = await world.start({ labels: ["legion", "approved"] });
  const { issues } = world.client().rest;
  const named = { ...REPO, issue_number: issue.number };
  expect(await issue.status()).toContain("waiting for approval at `approve-requirements`");
  expect(await issue.labels()).not.toContain("approved");

  await issues.addLabels({ ...named, labels: ["approved"] });
  await world.settle();
  const [pull] = await world.pulls();
  expect(await pull.merged()).toBe(false);

  await issues.update({ ...named, body: "Say goodbye as well." });
  await world.settle();
  expect(await issue.status()).toContain("waiting for approval at `approve-requirements`");
  expect(world.runs("implementer")).toHaveLength(1);

  const triager = world.github.addUser({ login: "triager", permission: "write" });
  const label = () => world.client(triager).rest.issues.addLabels({ ...named, labels: ["approved"] });
  const deliver = await withLateDelivery(world, label);
  world.github.addUser({ login: "triager", permission: "read" });
  await deliver();
  expect(await issue.status()).toContain("waiting for approval at `approve-requirements`");
});

test("an edit to the issue voids its approval, and hidden text reaches no agent", async () => {
  const world = await startWorld({ config: { pipeline: BOTH_GATES } });
  const { issue } = await world.start({ body: "Say hello.\n\n<!-- unseen wish -->\n\n[note]: # (unseen wish)" });
  await issue.say("/legion reject Greet by first name.");
  expect(world.runs("architect").at(-1).feedback.join()).toContain("by first name");
  await issue.say("/legion approve");
  const [pull] = await world.pulls();

  await world.client().rest.issues.update({ ...REPO, issue_number: issue.number, body: "Say goodbye." });
  await world.settle();
  expect((await requests(issue)).at(-1)).toContain("text was edited");
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(false);
  expect(world.runs("implementer")).toHaveLength(1);

  await issue.say("/legion approve");
  expect(world.runs("implementer").map((run) => run.issue.body.trim())).toEqual(["Say hello.", "Say goodbye."]);
  expect(JSON.stringify(world.runs())).not.toContain("unseen wish");
  expect(await pull.merged()).toBe(false);
});

test("on Linear, only a listed user starts or approves, and never by an edit", async () => {
  const world = await startWorld({ config: { pipeline: MERGE_GATE } });
  const [member, outsider] = ["member", "outsider"].map((name) => linearUser(world.linear, name));
  await outsider.createTicket();
  await world.settle();
  expect(world.runs()).toEqual([]);

  const ticket = await member.createTicket();
  await world.settle();
  const [pull] = await world.pulls();
  await outsider.comment(ticket.id, "/legion approve");
  await outsider.comment(ticket.id, "/legion approve");
  await member.editComment((await member.comment(ticket.id, "Looking.")).id, "/legion approve");
  await world.settle();
  await world.sweep();
  expect(await pull.merged()).toBe(false);
  expect((await member.comments(ticket.id)).filter(({ body }) => body.includes("has listed"))).toHaveLength(1);

  const { id } = await member.comment(ticket.id, "/legion approve");
  await world.settle();
  expect(await pull.merged()).toBe(true);
  expect((await member.comments(ticket.id)).find((comment) => comment.id === id).reactions).toHaveLength(1);
  expect(world.runs("implementer")).toHaveLength(1);
});

test("the approver is shown binary files, and whoever may not approve is told so", async () => {
  const world = await startWorld({
    config: { pipeline: ["approve-requirements", ...MERGE_GATE], approvals: { allowed: ["admin"] } },
    checkNames: [],
    agents: { implementer: () => ({ summary: "Done.", files: { "a.py": "1\n", "tool.bin": "\0\x01" } }) },
  });
  const { issue } = await world.start();
  await issue.say("/legion approve");
  await issue.say("/legion approve", { as: "admin" });
  const [pull] = await world.pulls();
  await pull.say("/legion approve");
  for (const thread of [issue, pull]) {
    expect((await thread.fromLegion()).at(-1)).toContain("by `writer` does not count. Only `admin` may approve.");
  }
  expect(await requests(pull)).toEqual([expect.stringContaining("moved or empty file: `tool.bin`.")]);
});
