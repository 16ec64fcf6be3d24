import { expect, test } from "vitest";
import { runAction } from "../action/harness.ts";
import { startTracker, TOKEN } from "../features/mcp-servers/tracker.ts";
import { handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";

test.each([
  { cli: "claude", model: "sonnet" },
  { cli: "codex", model: "gpt-5" },
  { cli: "opencode", model: "qwen3-coder" },
  { cli: "gemini", model: "gemini-2.5-pro" },
])(
  "$cli, confined, calls a team's MCP server in its first turn, and never holds that server's secret",
  async ({ cli, model }) => {
    const tracker = await startTracker();
    const turns = [
      TOOLS[cli].legion("errors__find", { query: "checkout" }),
      TOOLS[cli].shell(
        `env; grep -rl -e 'tracker-token-[0-9]' -e '${new URL(tracker.url).port}/mc[p]' ~; echo SEARCHED-$((6 * 7))`,
      ),
      handsBack({ summary: "Read it." }),
    ];
    const mock = await startMockModel(turns, { inOrder: true });
    const agent = { name: cli, cli, model, family: cli, base_url: mock.url, keyless: true };
    const mcp_servers = { errors: { url: tracker.url, headers: { Authorization: `Bearer \${ERRORS_TOKEN}` } } };
    const { report, log } = await runAction({
      assignment: { agent, mcp_servers, confinement: {}, watchdog: false, timeout_minutes: 3 },
      inputs: { "setup-secrets": `ERRORS_TOKEN=${TOKEN}` },
      env: { PATH: pathWithAgents() },
    });
    expect(report, log).toMatchObject({ outcome: "finished", usage: { cost_usd: 0, output_tokens: 300 } });
    expect(mock.requests[1].text, log).toContain("3 errors in checkout, as seen by ***");
    // No file of its home is named before the mark.
    expect(mock.requests[2].text).toMatch(/\\n\w+=((?!\\n).)*\\nSEARCHED-42/);
    expect(mock.requests[2].text).not.toContain(TOKEN);
    expect(mock.requests[0].headers).not.toHaveProperty("authorization");
  },
);
