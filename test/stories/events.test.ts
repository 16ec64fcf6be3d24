import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";

const pipeline = ["implement", "approve-merge", "merge"];

test("repeated deliveries, Legion's own events and a dispatch whose answer is lost do nothing twice", async () => {
  const world = await startWorld({ config: { pipeline } });
  let dispatches = 0;
  world.github.intercept(({ route }) =>
    route.endsWith("/dispatches") && ++dispatches === 1 ? { when: "after", answer: "drop" } : undefined,
  );
  const { issue } = await world.start();
  await world.wait(1);
  const [pull] = await world.pulls();
  await issue.say("/legion help");
  await pull.say("/legion reject Be brief.");
  const { writes } = world.github.requests;

  for (const delivery of world.github.deliveries.toReversed()) {
    await world.github.redeliver(delivery);
    await world.github.redeliver({ ...delivery, id: `${delivery.id}-again` });
  }
  await world.settle();
  await world.sweep();
  expect(world.github.requests.writes).toBe(writes);
  expect(dispatches).toBe(2);
  expect(world.runs()).toHaveLength(2);
  expect(await world.pulls()).toHaveLength(1);
});

test("with every webhook lost, the sweep takes an issue and a ticket to their merges", async () => {
  const implementer = ({ issue }) => ({ summary: "Done.", files: { [`${issue.title}.py`]: "DONE = 1\n" } });
  const world = await startWorld({ config: { pipeline }, agents: { implementer } });
  await world.settle();
  world.github.filterDeliveries(() => false);
  world.linear.filterDeliveries(() => false);
  const member = linearUser(world.linear);
  const { issue } = await world.start({ title: "issue" });
  expect(await issue.status()).toBeUndefined();
  await world.sweep();
  const [pull] = await world.pulls();
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(false);
  await world.sweep();
  expect(await pull.merged()).toBe(true);

  const ticket = await member.createTicket({ title: "ticket" });
  await world.sweep();
  await member.comment(ticket.id, "/legion approve");
  await world.sweep();
  expect(await member.state(ticket.id)).toBe("Done");
  expect(world.runs()).toHaveLength(2);
});

test("a webhook with a bad signature is refused, and nothing of it is kept", async () => {
  const world = await startWorld({ config: { pipeline } });
  const { github, linear, sandbox } = world;
  await world.settle();
  const mends = [github, linear].map((service) => service.filterDeliveries(() => false));
  await world.openIssue();
  await linearUser(linear).createTicket();
  for (const mend of mends) mend();
  const opened = github.deliveries.findLast(({ event }) => event === "issues");
  const created = linear.deliveries.findLast(({ event }) => event === "Issue");

  for (const [service, { id, event, payload }, signatureHeader, prefix] of [
    ["github", opened, "x-hub-signature-256", "sha256="],
    ["linear", created, "linear-signature", ""],
  ]) {
    const body = JSON.stringify({ ...payload, webhookTimestamp: Date.now() });
    const wrong = prefix + createHmac("sha256", "another secret").update(body).digest("hex");
    for (const signed of [{ [signatureHeader]: wrong }, { [signatureHeader]: "short" }, {}]) {
      const headers = { "x-github-delivery": id, "x-github-event": event, "linear-delivery": id, ...signed };
      const answer = await fetch(`${sandbox.appUrl}/api/${service}/webhooks`, { method: "POST", headers, body });
      expect([400, 401], `${service} ${JSON.stringify(signed)}`).toContain(answer.status);
    }
  }
  await world.settle();
  expect(await sandbox.app.tasks()).toEqual([]);

  // Had their ids been kept, the genuine deliveries would now be dropped as repeats.
  await github.redeliver(opened);
  await linear.redeliver(created);
  await world.settle();
  expect(await sandbox.app.tasks()).toHaveLength(2);
});

test("a long thread keeps one status comment, through a deletion and an expired token", async () => {
  const world = await startWorld({ config: { pipeline } });
  const issue = await world.openIssue({ labels: [] });
  const mend = world.github.filterDeliveries(() => false);
  for (let count = 0; count < 101; count++) await issue.comment(`Thought ${count}.`);
  mend();
  const lookalike = await issue.comment("<!-- legion:status -->\nA person's copy.");
  // A lost answer makes Legion search the whole thread for what it posted.
  const stopDropping = world.github.intercept(({ caller, method, route }) => {
    if (caller !== "app" || method !== "POST" || !route.endsWith("{issue_number}/comments")) return undefined;
    stopDropping();
    return { when: "after", answer: "drop" };
  });
  await issue.say("/legion start");
  await world.wait(1);
  const statuses = async () =>
    (await issue.comments()).filter(({ id, body }) => id !== lookalike.id && body.includes("legion:status"));
  expect(await statuses()).toHaveLength(1);

  await world.client("admin").rest.issues.deleteComment({ ...REPO, comment_id: (await statuses())[0].id });
  world.github.expireInstallationTokens();
  const [pull] = await world.pulls();
  await pull.say("/legion approve");
  await world.wait(1);
  expect(await pull.merged()).toBe(true);
  expect((await statuses()).map(({ body }) => body)).toEqual([expect.stringContaining("Legion: merged")]);
  expect((await issue.comments()).find(({ id }) => id === lookalike.id).body).toBe(lookalike.body);
});

test("the App's own downtime counts toward no deadline", async () => {
  const config = { pipeline: ["implement", "checks", "merge"], checks: { start_minutes: 15 } };
  const world = await startWorld({ config, checkNames: [] });
  const { issue: waiting } = await world.start();
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  await world.start();

  await world.sandbox.stopApp();
  world.clock.advance(5 * 60 * 60_000);
  await world.sandbox.restartApp();
  await world.wait(5);
  expect(await waiting.status()).toContain("working at `checks`");
  gate.release();
  await world.settle();
  expect(await world.pulls()).toHaveLength(2);
  expect(world.runs()).toHaveLength(2);

  await world.wait(11);
  expect(await waiting.status()).toContain("needs a person at `checks`");
});
