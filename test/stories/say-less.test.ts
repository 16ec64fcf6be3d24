import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

const files = { "greet.py": "x = 1\n", "tests/test_greet.py": "def test_a():\n    assert greet() == 1\n" };

/** What a reader sees before opening anything. */
const wordsOf = (post) =>
  post
    .replace(/<!--.*?-->/gs, "")
    .replace(/<details><summary>(.*?)<\/summary>.*?<\/details>/gs, "$1")
    .split(/\s+/)
    .filter((word) => /\w/.test(word));

test("a clean issue makes at most 5 posts and 400 words, and the description makes the case", async () => {
  const world = await startWorld({
    config: { pipeline: undefined },
    agents: { implementer: () => ({ summary: "Add greet.", files }) },
  });
  const { issue } = await world.start();
  expect((await issue.fromLegion()).filter((body) => !body.includes("legion:status"))).toEqual([
    expect.stringMatching(/legion:ask:.*legion:requirements:.*Hello, Ada.*Approval needed:\*\* @writer, /s),
  ]);
  await issue.say("/legion approve");
  const [pull] = await world.pulls();
  const { body } = await pull.read();
  expect(body).toMatch(/^Add greet.*✅ greet\('Ada'\).*`python greet.py Ada.*Look first at\*\* \[`greet.py`/s);
  expect(body.split("<details>")[0]).toMatch(
    /`pytest` passed on.*failed without the change, and passed with it.*Clean, by `critic` \(another model family\)/s,
  );

  await pull.say("/legion approve");
  expect(await pull.read()).toMatchObject({ merged: true, body });
  const reviews = (await pull.reviews()).map((review) => review.body);
  const posts = [...(await issue.fromLegion()), body, ...reviews, ...(await pull.fromLegion())];
  expect(posts.length).toBeLessThanOrEqual(5);
  expect(posts.flatMap(wordsOf).length).toBeLessThanOrEqual(400);
  expect(posts.join()).not.toMatch(/prover|Confidence|expected_files/);
});

test("requirements whose approval is skipped are still posted", async () => {
  const pipeline = ["architect", { "approve-requirements": { skip_if: true } }, "implement"];
  const world = await startWorld({ config: { pipeline } });
  const { issue, pull } = await world.start();
  expect((await issue.fromLegion()).filter((body) => body.includes("### Requirements"))).toHaveLength(1);
  expect((await pull.read()).body).toContain("'Hello, Ada' — not tried end to end");
});

test.each([
  { approvals: {}, whom: "@writer" },
  { approvals: { allowed: ["admin"] }, whom: "@admin" },
  { approvals: { ask: ["admin", "writer"], own_requests: false }, whom: "@admin" },
])("$whom is asked to approve under $approvals, and reminded once", async ({ approvals, whom }) => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"], approvals } });
  const { pull } = await world.start();
  await world.wait(23 * 60);
  expect(await pull.fromLegion()).toEqual([expect.stringContaining(`** ${whom}, may Legion merge`)]);
  for (const hours of [2, 48]) await world.wait(hours * 60);
  expect((await pull.fromLegion()).slice(1)).toEqual([expect.stringContaining(`Reminder:** ${whom}, [this`)]);
  await pull.say("/legion approve", { as: "admin" });
  expect(await pull.merged()).toBe(true);
});
