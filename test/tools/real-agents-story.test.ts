import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { callsTool, handsBack, pathWithAgents, startMockModel } from "../support/mock-model.ts";
import { REPO, startWorld } from "../support/world.ts";

const KEY = "dummy-gateway-key";

test("Claude Code edits a file, OpenCode reviews it, and that edit is merged", async () => {
  const author = await startMockModel([
    callsTool("Read", { file_path: "greet.py" }),
    callsTool("Edit", { file_path: "greet.py", old_string: "Goodbye", new_string: "Hello" }),
    handsBack({ summary: "Say hello." }),
  ]);
  const finding = { severity: "warning", title: "English only", body: "Translate it.", path: "greet.py", line: 1 };
  const critic = await startMockModel([
    callsTool("read", { path: "names.py" }),
    handsBack({ summary: "It greets.", findings: [finding] }),
  ]);
  const world = await startWorld({
    files: { "greet.py": 'GREETING = "Goodbye"\n', "names.py": 'FIRST_CUSTOMER = "Ada"\n' },
    config: {
      agents: {
        author: { cli: "claude", model: "claude-sonnet-4-5", family: "anthropic", base_url: author.url },
        critic: { cli: "opencode", model: "google/gemini-3-pro", family: "google", base_url: critic.url },
      },
      checks: { required: ["greets"] },
    },
    runner: (context) =>
      processRunner({
        ...context,
        checks: { greets: "grep Hello greet.py" },
        secrets: { GATEWAY_API_KEY: KEY },
        env: { PATH: pathWithAgents() },
      }),
  });

  const { issue, pull } = await world.start({ body: "The shop should welcome its customers." });
  expect(await issue.status()).toContain("waiting for approval at `approve-merge`");
  expect(author.requests[0].headers["user-agent"]).toMatch(/claude/i);
  expect(author.requests[0].text).toContain("The shop should welcome its customers.");
  expect(critic.requests[0].headers["user-agent"]).toMatch(/opencode/i);
  expect(critic.requests[0].text).toContain(String.raw`+GREETING = \"Hello\"`);
  expect(critic.requests.at(-1).text).toContain("FIRST_CUSTOMER");
  for (const { requests } of [author, critic]) expect(JSON.stringify(requests[0].headers)).toContain(KEY);
  const inline = await world.client().rest.pulls.listReviewComments({ ...REPO, pull_number: pull.number });
  expect(inline.data).toMatchObject([{ path: "greet.py", line: 1, body: expect.stringContaining("English only") }]);

  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(world.git("diff", "--name-only", "main^", "main")).toBe("greet.py\n");
  expect(world.git("show", "main:greet.py")).toBe('GREETING = "Hello"\n');
  expect((await issue.read()).state).toBe("closed");
});
