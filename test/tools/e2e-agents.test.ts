import { expect, test } from "vitest";
import { runAction } from "../action/harness.ts";
import { aSite } from "../features/e2e/site.ts";
import { callsTool, handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";

const setup = { commands: [], env: {}, secrets: [] };

test.each([
  { cli: "codex", model: "gpt-5", prefix: "mcp__playwright::" },
  { cli: "opencode", model: "google/gemini-3-pro", prefix: "playwright_" },
  { cli: "gemini", model: "gemini-2.5-pro", prefix: "mcp_playwright_" },
])(
  "$cli, implementing with the capability, sees the page, and its screenshot stays out of the change",
  async (given) => {
    const { cli, model, prefix } = given;
    const site = await aSite();
    const mock = await startMockModel(
      [
        TOOLS[cli].shell("echo '<h1>Welcome</h1>' > index.html"),
        TOOLS[cli].legion("start_application", {}),
        callsTool(`${prefix}browser_navigate`, { url: site.e2e.url }),
        callsTool(`${prefix}browser_snapshot`, {}),
        callsTool(`${prefix}browser_take_screenshot`, { filename: "home.png", scale: "css" }),
        handsBack({ summary: "Add the page." }),
      ],
      { inOrder: true },
    );
    const agent = { name: cli, cli, model, family: cli, base_url: mock.url };
    const { changes, calls, log } = await runAction({
      files: site.files,
      assignment: { agent, skills: ["testing-e2e"], e2e: site.e2e, setup, watchdog: false, timeout_minutes: 4 },
      inputs: { "gateway-api-key": "dummy-gateway-key" },
      env: { PATH: pathWithAgents() },
    });
    expect(Object.keys(changes), log).toEqual(["index.html"]);
    expect(mock.requests[4].text, log).toMatch(/heading \W+Welcome/);
    const kept = calls.upload.map(({ body }) => body).filter(({ kind }) => kind === "evidence");
    expect(kept).toMatchObject([{ name: "home.png", base64: expect.stringMatching(/^iVBORw0KGgo/) }]);
  },
);

test("a browser that cannot start is said, and the commands still give evidence", async () => {
  const evidence = [{ criterion: "It greets", command: "grep Hello README.md", passed: true }];
  const { report } = await runAction({
    run: `echo '${JSON.stringify({ summary: "Read it.", evidence })}' > "$LEGION_RESULT"`,
    assignment: { role: "tester", writes: false, setup, e2e: { browser: "false" } },
    env: { PATH: pathWithAgents() },
  });
  expect(report.notes).toEqual([expect.stringContaining("The browser did not start")]);
  expect(report.result.evidence[0].rerun.exit_code).toBe(0);
});
