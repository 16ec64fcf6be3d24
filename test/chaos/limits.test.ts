import { expect, onTestFinished, test, vi } from "vitest";
import { Pacer } from "../../app/github/pacing.ts";
import { simulatedClock } from "../../app/sandbox/simulated-clock.ts";
import { REPO, startWorld } from "../support/world.ts";

test("the pacer keeps room for dispatches and merges, and waits for the longest time it was told", () => {
  const clock = simulatedClock(0);
  const pacer = new Pacer(clock);
  for (let count = 0; count < 64; count++) pacer.admit("POST", "/issues/1/comments");
  expect(() => pacer.admit("POST", "/issues/1/comments")).toThrow("00:01:00");
  pacer.admit("POST", "/issues/2/comments", "<!-- legion:ready:abc -->\nREADY");
  for (let count = 0; count < 15; count++) pacer.admit("POST", "/workflows/legion.yml/dispatches");
  expect(() => pacer.admit("PUT", "/pulls/2/merge")).toThrow("00:01:00");

  for (const seconds of ["300", "10"])
    pacer.interpret(
      Object.assign(new Error("Slow down"), { status: 429, response: { headers: { "retry-after": seconds } } }),
    );
  clock.step(299_000);
  expect(() => pacer.admit("GET", "/issues/1")).toThrow("00:05:00");
  clock.step(300_000);
  expect(() => pacer.admit("PUT", "/pulls/2/merge")).not.toThrow();
});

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
  const spy = vi.spyOn(Pacer.prototype, "admit").mockImplementation(function (...request) {
    if (!spent.has(this)) {
      spent.add(this);
      const now = vi.spyOn(world.clock, "now");
      for (let ago = 400; ago > 0; ago--) {
        now.mockReturnValue(start - ago * 1000);
        admit.call(this, "POST", "/issues/9/comments");
      }
      now.mockRestore();
    }
    admit.apply(this, request);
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
