import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { openAgent } from "../support/agent-session.ts";
import { CLOUD_KEY, startMockCloud } from "../support/mock-cloud.ts";
import { handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";

beforeEach(() => void vi.stubEnv("PATH", pathWithAgents()));
afterEach(() => void vi.unstubAllEnvs());

const [CLAUDE, OPENAI] = [/"effort":"low"/, /"reasoning":\{[^}]*"effort":"low"/];

test.each([
  { cli: "claude", provider: "bedrock", model: "eu.anthropic.claude-opus-4-6-v1", told: CLAUDE },
  { cli: "claude", provider: "vertex", model: "claude-sonnet-4-6", told: CLAUDE },
  { cli: "claude", provider: "foundry", model: "claude-sonnet-4-6", told: CLAUDE },
  { cli: "claude", provider: "openrouter", model: "anthropic/claude-sonnet-5.5", told: CLAUDE },
  { cli: "claude", model: "sonnet", told: CLAUDE },
  { cli: "codex", provider: "azure", model: "gpt-5.5", told: OPENAI },
  { cli: "gemini", provider: "vertex", model: "gemini-3.1-pro-preview", told: /"thinkingLevel":"LOW"/ },
  { cli: "opencode", provider: "azure", model: "gpt-5.5", told: OPENAI },
  { cli: "opencode", provider: "bedrock", model: "openai.gpt-oss-120b-1:0", told: /"reasoning_effort":"low"/ },
  { cli: "opencode", provider: "openrouter", model: "openai/gpt-5.5", told: OPENAI },
  { cli: "opencode", model: "anthropic/claude-sonnet-4-6", told: CLAUDE },
])("$cli works with $model at $provider, at the effort asked, and holds no credential", async ({ told, ...given }) => {
  const turns = [TOOLS[given.cli].shell("env; echo RAN-$((6 * 7))"), handsBack({ summary: "Greeted." })];
  const model = await startMockModel(turns, { inOrder: true });
  const cloud = await startMockCloud(model);
  const { take } = await openAgent({
    agent: { name: "one", effort: "low", accounts: cloud.accounts, ...given },
    inputs: { keys: { openrouter: CLOUD_KEY }, addresses: cloud.addresses },
  });
  const events = await take("Greet.");
  expect(events.at(-1), JSON.stringify([events, cloud.refused])).toEqual({
    type: "result",
    value: { summary: "Greeted." },
  });
  expect(cloud.refused).toEqual([]);
  expect(model.requests[0].text).toMatch(told);
  expect(model.requests[1].text).toContain("RAN-42");
  expect(model.requests[1].text).not.toMatch(new RegExp(`token-number|request-token|${CLOUD_KEY}`));
  const used = events.filter(({ type }) => type === "usage");
  expect(used).toMatchObject(
    Array(2).fill({ usage: { input_tokens: 1000, output_tokens: 100 }, estimated: undefined }),
  );
});
