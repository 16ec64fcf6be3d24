import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { callsTool, handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";
import { REPO, startWorld } from "../support/world.ts";

const KEY = "dummy-gateway-key";

test("Claude Code implements, OpenCode blocks, and Claude Code, resumed on a new runner, mends it for the merge", async () => {
  const author = await startMockModel(
    [
      callsTool("Read", { file_path: "greet.py" }),
      callsTool("Edit", { file_path: "greet.py", old_string: "Goodbye", new_string: "Helo" }),
      handsBack({ summary: "Say hello." }),
      TOOLS.claude.legion("read_handoff", { from: "reviewer" }),
      TOOLS.claude.shell(`echo 'GREETING = "Hello"' > greet.py`),
      handsBack({ summary: "Spell it right." }),
    ],
    { inOrder: true },
  );
  const finding = { severity: "critical", title: "Misspelt", body: "It needs two Ls.", path: "greet.py", line: 1 };
  const critic = await startMockModel(
    [
      callsTool("read", { path: "names.py" }),
      handsBack({ summary: "Nearly right.", findings: [finding] }),
      handsBack({ summary: "It greets.", findings: [] }),
    ],
    { inOrder: true },
  );
  const world = await startWorld({
    files: { "greet.py": 'GREETING = "Goodbye"\n', "names.py": 'FIRST_CUSTOMER = "Ada"\n' },
    config: {
      agents: {
        author: { cli: "claude", model: "claude-sonnet-4-5", family: "anthropic", base_url: author.url },
        critic: { cli: "opencode", model: "google/gemini-3-pro", family: "google", base_url: critic.url },
      },
      roles: { default: "author", reviewers: [{ agent: "critic", focus: "general" }] },
      checks: { required: ["greets"] },
      limits: { worker_idle_retire_seconds: 0 },
    },
    runner: (context) =>
      processRunner({
        ...context,
        checks: { greets: "grep Hel greet.py" },
        secrets: { GATEWAY_API_KEY: KEY },
        env: { PATH: pathWithAgents() },
      }),
  });

  const { issue, pull } = await world.start({ body: "The shop should welcome its customers." });
  expect(await issue.status()).toContain("waiting for approval at `approve-merge`");
  expect(author.requests[0].headers["user-agent"]).toMatch(/claude/i);
  expect(author.requests[0].text).toContain("The shop should welcome its customers.");
  expect(critic.requests[0].headers["user-agent"]).toMatch(/opencode/i);
  expect(critic.requests[0].text).toContain(String.raw`+GREETING = \"Helo\"`);
  expect(critic.requests[1].text).toContain("FIRST_CUSTOMER");
  for (const { requests } of [author, critic]) expect(JSON.stringify(requests[0].headers)).toContain(KEY);
  const inline = await world.client().rest.pulls.listReviewComments({ ...REPO, pull_number: pull.number });
  expect(inline.data[0]).toMatchObject({ path: "greet.py", body: expect.stringContaining("Misspelt") });

  // Only the restored session holds the first run's tool call.
  const [resumed, afterTool] = author.requests.slice(3);
  expect(JSON.stringify(resumed.body.messages)).toMatch(/"new_string":"Helo".*It needs two Ls/s);
  expect(JSON.stringify(afterTool.body.messages.slice(-2))).toMatch(/tool_result.*Nearly right/s);

  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(world.git("diff", "--name-only", "main^", "main")).toBe("greet.py\n");
  expect(world.git("show", "main:greet.py")).toBe('GREETING = "Hello"\n');
  expect((await issue.read()).state).toBe("closed");
});
