import { expect, onTestFinished, test, vi } from "vitest";
import { Pacer } from "../../../app/github/pacing.ts";
import { REPO, startWorld } from "../../support/world.ts";

test("a command from while the App was down is obeyed, a rate limit is waited out, and quiet costs nothing", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const { issue, pull } = await world.start();
  await world.sweep();
  await world.sweep();
  const before = { ...world.github.requests };
  await world.sweep();
  expect(world.github.requests).toEqual(before);

  const labels = ["a", "b", "c", "d"];
  await Promise.all(
    labels.map((label) =>
      world.client().rest.issues.addLabels({ ...REPO, issue_number: issue.number, labels: [label] }),
    ),
  );
  await world.settle();
  expect(world.github.requests.writes).toBe(before.writes);

  await world.sandbox.stopApp();
  await pull.say("/legion approve");
  let limited = false;
  const undo = world.github.intercept(({ route }) => {
    if (!route.endsWith("/merge")) return undefined;
    limited = true;
    return {
      when: "before",
      answer: { status: 403, body: { message: "Slow down" }, headers: { "retry-after": "600" } },
    };
  });
  await world.sandbox.restartApp();
  await world.settle();
  undo();
  const atLimit = { ...world.github.requests };
  await world.wait(8);
  expect({ limited, ...world.github.requests }).toEqual({ limited: true, ...atLimit });
  await world.wait(3);
  expect(await pull.merged()).toBe(true);
});

test("with no room left for comments, a lost runner is still replaced and the work is merged", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "merge"] }, checkNames: [] });
  // The first request finds the hour's share for comments spent. Doing that in earnest takes 400 of them.
  const { admit } = Pacer.prototype;
  const spent = new WeakSet();
  const start = world.clock.now();
  const spy = vi.spyOn(Pacer.prototype, "admit").mockImplementation(async function (...request) {
    if (!spent.has(this)) {
      spent.add(this);
      const now = vi.spyOn(world.clock, "now");
      for (let ago = 400; ago > 0; ago--) {
        now.mockReturnValue(start - ago * 1000);
        void admit.call(this, "POST", "/issues/9/comments");
      }
      now.mockRestore();
    }
    await admit.apply(this, request);
  });
  onTestFinished(() => spy.mockRestore());
  world.script.agents.implementer = ({ turn }) => (turn === 1 ? { crash: true } : undefined);
  world.github.filterDeliveries(({ event }) => event !== "workflow_run");
  const { issue } = await world.start();
  for (const minutes of [2, 2, 2, 2]) await world.wait(minutes);
  expect(world.runs("implementer")).toHaveLength(2);
  expect(await (await world.pulls())[0].merged()).toBe(true);
  expect(await issue.status()).toBeUndefined();
  await world.wait(60);
  expect(await issue.status()).toContain("Legion: merged");
});

test("with the hourly limit nearly spent, the work is merged and ended first, and its status follows", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const { issue, pull } = await world.start();
  const { note } = Pacer.prototype;
  const reset = Math.ceil(world.clock.now() / 1000) + 600;
  const spy = vi.spyOn(Pacer.prototype, "note").mockImplementation(function () {
    note.call(this, { "x-ratelimit-limit": "5000", "x-ratelimit-remaining": "900", "x-ratelimit-reset": `${reset}` });
  });
  onTestFinished(() => spy.mockRestore());
  const labels = async () =>
    (await world.client().rest.issues.get({ ...REPO, issue_number: issue.number })).data.labels.map(({ name }) => name);

  await pull.say("/legion approve");
  expect(await world.sandbox.app.tasks()).toMatchObject([{ state: "merged" }]);
  expect(await issue.status()).not.toContain("Legion: merged");
  expect(await labels()).toContain("needs-approval");
  await world.wait(11);
  expect(await issue.status()).toContain("Legion: merged");
  expect(await labels()).toEqual(["legion"]);
});
