import { expect, test } from "vitest";
import { familyOf, reachable } from "../../app/engine/casting.ts";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { startMockCloud } from "../support/mock-cloud.ts";
import { handsBack, startMockModel } from "../support/mock-model.ts";
import { parseConfig } from "../support/product.ts";
import { startWorld } from "../support/world.ts";

const pipeline = ["implement", "review", "merge"];
const agents = {
  writer: { cli: "claude", provider: "bedrock", model: "eu.anthropic.claude-sonnet-4-5-20250929-v1:0", effort: "high" },
  judge: { cli: "codex", provider: "azure", model: "gpt-5.5" },
};

test("one OpenRouter key gives the default agents an author and reviewers of other families", async () => {
  const world = await startWorld({ config: { agents: {}, pipeline }, providers: ["openrouter"] });
  const { issue } = await world.start();
  expect(
    world
      .runs()
      .map(({ agent }) => `${agent.family} at ${agent.provider}`)
      .sort(),
  ).toEqual(["anthropic at openrouter", "google at openrouter", "openai at openrouter"]);
  expect(await issue.status()).toContain("Legion: merged");
});

test("with no secret at all, the doctor proves each cloud through the real action", async () => {
  const cloud = await startMockCloud(await startMockModel([handsBack({})]));
  const { bedrock, azure } = cloud.accounts;
  const world = await startWorld({
    config: { agents, pipeline, providers: { bedrock, azure: { ...azure, client_id: "someone-else" } } },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  const issue = await world.openIssue({ labels: [] });
  await issue.say("/legion doctor");
  const report = (await issue.fromLegion()).join("\n");
  expect(report).toContain("The model of `writer` answered through `bedrock`, with the job's OIDC token.");
  expect(report).toContain("The job's OIDC token was refused by `azure` (HTTP 400). Check `providers.azure`");
  expect(report).not.toContain("needs the key");
});

test("an older worker, which cannot exchange a token, is not given a cloud's agent", () => {
  const config = { providers: { bedrock: { region: "eu-west-1", role: "a role" }, azure: { resource: "acme" } } };
  expect(reachable(config, { providers: ["openai"], federates: true })).toEqual(["openai", "bedrock"]);
  expect(reachable(config, { providers: ["openai"] })).toEqual(["openai"]);
});

test.each([
  [{ cli: "claude", provider: "foundry", model: "prod", family: "openai" }, "anthropic"],
  [{ cli: "claude", provider: "openrouter", model: "moonshotai/kimi-k2" }, "moonshot"],
  [{ cli: "codex", provider: "bedrock", model: "openai.gpt-5.5" }, "openai"],
  [{ cli: "opencode", provider: "bedrock", model: "us.amazon.nova-pro-v1:0" }, "amazon"],
  [{ cli: "codex", provider: "azure", model: "prod" }, "unknown"],
  [{ cli: "opencode", provider: "openrouter", model: "openrouter/auto" }, "unknown"],
])("%j is of the family %s", (agent, family) => {
  expect(familyOf(agent)).toBe(family);
});

test.each([
  ["agents: { a: { cli: claude, provider: bedrock, model: x } }", "providers: { bedrock: { region: us-east-1 } }"],
  ["agents: { a: { cli: claude, provider: openrouter, model: sonnet } }", "as openrouter knows it"],
  ["agents: { a: { cli: gemini, provider: openrouter, model: x } }", "Only `claude`, `codex` and `opencode`"],
  ["agents: { a: { cli: claude, keyless: true } }", "needs `base_url`"],
  ["agents: { a: { cli: command, run: x, effort: high } }", "not for `cli: command`"],
  ["providers: { bedrock: { region: example.com/ } }", "such as us-east-1"],
  ["providers: { bedrock: { region: us-east-1, role: legion } }", "role's ARN"],
  ["providers: { azure: { resource: acme, client_id: x } }", "both `tenant_id` and `client_id`"],
])("%s is refused", (text, says) => {
  expect(parseConfig(text).errors[0].message).toContain(says);
});
