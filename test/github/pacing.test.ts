import { expect, test } from "vitest";
import { Pacer, paceInMemory } from "../../app/github/pacing.ts";
import { ResponseCache } from "../../app/github/response-cache.ts";
import { simulatedClock } from "../../app/sandbox/simulated-clock.ts";

const HOUR = 3_600_000;
const DISPATCH = ["POST", "/workflows/legion.yml/dispatches"];
const COMMENT = ["POST", "/issues/1/comments"];
const COSMETICS = [
  ["PATCH", "/issues/comments/7"],
  ["POST", "/issues/1/labels"],
  ["DELETE", "/issues/1/labels/needs-approval"],
  ["POST", "/issues/comments/7/reactions"],
];
const slowDown = (seconds) =>
  Object.assign(new Error("Slow down"), { status: 429, response: { headers: { "retry-after": seconds } } });

async function send(pacer, request, times = 1) {
  for (let count = 0; count < times; count++) await pacer.admit(...request);
}

test("the pacer keeps room for dispatches and merges, and waits for the longest time it was told", async () => {
  const clock = simulatedClock(0);
  const pacer = new Pacer(clock);
  await send(pacer, COMMENT, 64);
  await expect(send(pacer, COMMENT)).rejects.toThrow("00:01:00");
  await send(pacer, [...COMMENT, "<!-- legion:ready:abc -->\nREADY"]);
  await send(pacer, DISPATCH, 15);
  await expect(pacer.admit("PUT", "/pulls/2/merge")).rejects.toThrow("00:01:00");

  for (const seconds of ["300", "10"]) await pacer.interpret(slowDown(seconds));
  clock.step(299_000);
  await expect(pacer.admit("GET", "/issues/1")).rejects.toThrow("00:05:00");
  clock.step(300_000);
  await expect(pacer.admit("PUT", "/pulls/2/merge")).resolves.toBeUndefined();
});

test.each(COSMETICS)("%s %s leaves the last fifth of the hourly limit to the work", async (...cosmetic) => {
  const clock = simulatedClock(0);
  const pacer = new Pacer(clock);
  const left = (remaining, resource = "core") =>
    pacer.note({
      "x-ratelimit-limit": "5000",
      "x-ratelimit-remaining": remaining,
      "x-ratelimit-reset": "600",
      "x-ratelimit-resource": resource,
    });
  left("1000");
  left("3", "graphql");
  await send(pacer, cosmetic);
  left("999");
  await expect(send(pacer, cosmetic)).rejects.toThrow("00:10:00");
  for (const request of [DISPATCH, COMMENT, ["GET", "/issues/1/labels"]]) await send(pacer, request);
  clock.step(600_000);
  await send(pacer, cosmetic);
});

test("status edits are paced, and take nothing from dispatches", async () => {
  const pacer = new Pacer(simulatedClock(0));
  await send(pacer, COSMETICS[0], 120);
  await expect(send(pacer, COSMETICS[0])).rejects.toThrow("00:01:00");
  await send(pacer, DISPATCH, 80);
});

test("senders that share a pace share its windows, and a wait that one was told", async () => {
  const clock = simulatedClock(0);
  const changePace = paceInMemory();
  const [one, other] = [0, 1].map(() => new Pacer(clock, { changePace }));
  await send(one, DISPATCH, 80);
  await expect(send(other, DISPATCH)).rejects.toThrow("00:01:00");
  await one.interpret(slowDown("300"));
  clock.step(60_000);
  await expect(send(other, DISPATCH)).rejects.toThrow("00:05:00");
});

test("an answer is kept whole while it is asked for, and dropped once no open task can need it", () => {
  const clock = simulatedClock(0);
  const answers = new ResponseCache(clock);
  answers.keep("used", "a", { title: "Grüße 👋", id: 2n ** 60n });
  answers.keep("unused", "b", {});
  clock.step(12 * HOUR);
  answers.find("used");
  clock.step(24 * HOUR);
  expect(answers.find("unused")).toBeUndefined();
  expect(answers.find("used").response()).toEqual({ title: "Grüße 👋", id: "1152921504606846976" });
});
