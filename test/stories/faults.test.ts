import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const requiring = (...names) => ({
  type: "required_status_checks",
  parameters: {
    required_status_checks: names.map((context) => ({ context })),
    strict_required_status_checks_policy: false,
  },
});
const refusing = (status, message, headers) => ({ when: "before", answer: { status, body: { message }, headers } });
const checks = { required: ["pytest"] };
const approved = { config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] };

test("a rejection takes the pull request out of GitHub's queue, though its worker cannot be dispatched", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "approve-merge", "merge"], checks },
    checkNames: ["pytest"],
    repository: { rules: [{ type: "merge_queue" }, requiring("pytest", "legion/ready")] },
  });
  const { issue, pull } = await world.start();
  const group = world.hold();
  world.script.check = ({ signal }) => group.wait(signal).then(() => true);
  await pull.say("/legion approve");
  await world.wait(1);
  expect(await issue.status()).toContain("In GitHub's merge queue");

  world.github.intercept(({ route }) => (route.endsWith("/dispatches") ? refusing(502, "Bad Gateway") : undefined));
  await pull.say("/legion reject Not this one");
  group.release();
  await world.settle();
  expect(await pull.merged()).toBe(false);
});

test("a check that the branch began to require a moment ago counts before the change is called ready", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "merge"], checks, merge: { stop_at_ready: true } },
    checkNames: [],
  });
  const { pull } = await world.start();
  const answer = { status: 200, body: [requiring("audit")] };
  world.github.intercept(({ route }) => (route.includes("/rules/") ? { when: "before", answer } : undefined));
  const head_sha = await pull.head();
  const conclude = async (name, conclusion) => {
    await world.client("ci").rest.checks.create({ ...REPO, name, head_sha, conclusion });
    await world.settle();
    return (await pull.comments()).some(({ body }) => body.includes("READY"));
  };
  expect(await conclude("pytest", "success")).toBe(false);
  expect(await conclude("audit", "success")).toBe(true);
});

test("events during a rate limit do not use up the merge's tries", async () => {
  const world = await startWorld(approved);
  const { issue, pull } = await world.start();
  const answers = [refusing(403, "Slow down", { "retry-after": "600" }), refusing(405, "Base branch was modified.")];
  world.github.intercept(({ route }) => (route.endsWith("/merge") ? answers.shift() : undefined));
  await pull.say("/legion approve");
  for (const label of "abcdefgh") {
    await world.client().rest.issues.addLabels({ ...REPO, issue_number: issue.number, labels: [label] });
    await world.settle();
  }
  for (const minutes of [11, 1]) await world.wait(minutes);
  expect([answers, await pull.merged()]).toEqual([[], true]);
});

test("the sweep recovers a command in an inline comment whose delivery was lost", async () => {
  const world = await startWorld(approved);
  await world.sweep();
  const { issue, pull } = await world.start();
  const mend = world.github.filterDeliveries(() => false);
  await pull.review("COMMENT", {
    body: "See below",
    comments: [{ path: "greet.py", line: 1, body: "/legion cancel" }],
  });
  mend();
  await world.sweep();
  expect(await issue.status()).toContain("Cancelled by `writer`");
});
