import { execFile } from "node:child_process";
import { expect, test } from "vitest";
import { SHORT, startWorld } from "../support/world.ts";

/** With no variable of the caller's, so that real credentials cannot reach it. */
function liveTest(given) {
  const args = ["node_modules/vitest/vitest.mjs", "run", "--config", "test/live/vitest.config.js"];
  const env = { PATH: process.env.PATH, NO_COLOR: "1", ...given };
  return new Promise((resolve) => {
    execFile(process.execPath, args, { env }, (error, out, err) => resolve({ passed: !error, output: out + err }));
  });
}

const against = ({ github }) => ({
  LEGION_LIVE_API_URL: github.apiUrl,
  LEGION_LIVE_REPO: "acme/shop",
  LEGION_LIVE_TOKEN: github.tokens.writer,
  LEGION_LIVE_MINUTES: "3",
});

test("without credentials, the live test fails and names what to set", async () => {
  expect(await liveTest({})).toEqual({
    passed: false,
    output: expect.stringMatching(/Set LEGION_LIVE_REPO.*Set LEGION_LIVE_TOKEN/s),
  });
});

test("against the sandbox, the live test gives both approvals and sees the merge", async () => {
  const world = await startWorld({
    config: { pipeline: ["architect", "approve-requirements", ...SHORT] },
    agents: { implementer: ({ issue }) => ({ summary: "Greet.", files: { "greet.py": `# ${issue.title}\n` } }) },
  });
  const { passed, output } = await liveTest(against(world));
  expect(passed, output).toBe(true);
  expect(await (await world.pulls())[0].merged()).toBe(true);
});

test("a task that escalates fails the live test, and is cancelled", async () => {
  const world = await startWorld({
    agents: { implementer: () => ({ escalation: { blocker: "No language is set." } }) },
  });
  const { passed, output } = await liveTest(against(world));
  expect(passed).toBe(false);
  expect(output).toContain("needs a person");
  await world.settle();
  expect(await world.sandbox.app.tasks()).toMatchObject([{ state: "cancelled" }]);
});
