import { inspect } from "node:util";
import { expect, test } from "vitest";
import { RateLimited, UserError } from "../../../app/errors.ts";
import { rateLimitFault } from "../../../app/sandbox/linear/errors.ts";
import { Lockout } from "../../../app/trackers/linear/lockout.ts";
import { startWorld } from "./world.ts";

test.each([
  { form: "a reset time", limit: (now) => ({ resetAt: now + 90_000 }), wait: 90_000 },
  { form: "Retry-After", limit: () => ({ retryAfterSeconds: 7 }), wait: 7000 },
  { form: "a time that has passed", limit: () => ({ resetAt: 1 }), wait: 60_000 },
  { form: "a time too far off", limit: (now) => ({ resetAt: now * 2 }), wait: 3_600_000 },
])("after a rate limit with $form, nothing is sent for $wait ms", async ({ limit, wait }) => {
  const { linear, clock, tracker } = await startWorld();
  const undo = linear.intercept(() => rateLimitFault(limit(clock.time)));
  await expect(tracker.read()).rejects.toMatchObject({ until: clock.time + wait });
  undo();
  await expect(tracker.read()).rejects.toThrow(RateLimited);
  clock.time += wait;
  expect((await tracker.read()).key).toBe("ENG-1");
});

const stuckPage = { nodes: [], pageInfo: { hasNextPage: true, endCursor: "same" } };

test.each([
  { answer: { status: 502, headers: { "content-type": "text/html" } }, message: "HTTP 502" },
  { answer: "drop", message: "did not answer" },
  { answer: { status: 200, body: { errors: [{ message: "Forbidden" }] } }, message: "refused a request: Forbidden" },
  { answer: { status: 200, body: { data: { issue: null } } }, message: "not as expected" },
  { answer: { status: 200, body: { data: { issue: { comments: stuckPage } } } }, message: "no new cursor" },
])("a failure is never taken for an empty thread: $message", async ({ answer, message }) => {
  const { linear, tracker } = await startWorld();
  linear.intercept(() => ({ when: "before", answer }));
  await expect(tracker.comments()).rejects.toThrow(message);
});

test("a wrong key names the setting and is not repeated", async () => {
  const { connect } = await startWorld();
  const error = await connect({ apiKey: "lin_api_wrong" })
    .locate("ENG-1")
    .catch((error) => error);
  expect(error).toBeInstanceOf(Lockout);
  expect(error.message).toContain("LINEAR_API_KEY");
  expect(inspect(error, { depth: null })).not.toContain("lin_api_wrong");
});

test.each([{ apiKey: "" }, { apiUrl: "not a url" }])("%j is refused at once", async (setting) => {
  const { connect } = await startWorld();
  expect(() => connect(setting)).toThrow(UserError);
});
