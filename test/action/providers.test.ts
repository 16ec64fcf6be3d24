import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { proveKeys } from "../../action/probe.ts";
import { reach, upstreamFor } from "../../action/proxy/credentials.ts";
import { Meter } from "../../action/proxy/meter.ts";
import { priceOf } from "../../action/proxy/prices.ts";
import { startProxy } from "../../action/proxy/proxy.ts";
import { refusalIn } from "../../action/proxy/refusals.ts";
import { routeOf } from "../../action/proxy/routes.ts";
import { ACCOUNTS, awsChunk, awsFrame, CLOUD_KEY, startMockCloud } from "../support/mock-cloud.ts";
import { handsBack, startMockModel } from "../support/mock-model.ts";

afterEach(() => void vi.useRealTimers().unstubAllEnvs());

const CLAUDE = "eu.anthropic.claude-sonnet-4-5-20250929-v1:0";
const messages = [{ role: "user", content: "Hello" }];
const ON_VERTEX = "/v1/projects/other/locations/other/publishers/anthropic/models";

const WAYS = [
  ["anthropic", "/v1/messages", { model: "claude-sonnet-4-5", messages }],
  ["openai", "/v1/responses", { model: "gpt-5.5", input: "Hello" }],
  ["bedrock", `/model/${encodeURIComponent(CLAUDE)}/invoke-with-response-stream`, { anthropic_version: "b", messages }],
  ["bedrock", "/v1/responses", { model: "openai.gpt-5.5", input: "Hello" }],
  ["vertex", `${ON_VERTEX}/claude-sonnet-4-5@20250929:streamRawPredict`, { anthropic_version: "v", messages }],
  ["foundry", "/v1/messages", { model: "our-claude", messages }],
  ["azure", "/v1/responses", { model: "our-gpt", input: "Hello" }],
];

async function through(provider, { keys = {} } = {}) {
  const cloud = await startMockCloud(await startMockModel([handsBack({})]), { seconds: 600 });
  const seen = { masked: [], usage: [], refusals: [] };
  const log = { mask: (_, value) => seen.masked.push(value) };
  const proxy = await startProxy({
    upstream: reach({ provider, accounts: cloud.accounts }, { inputs: { keys, addresses: cloud.addresses }, log }),
    admit: async () => true,
    onUsage: ({ tokens }) => seen.usage.push(tokens),
    onRefusal: (refusal) => seen.refusals.push(refusal),
  });
  onTestFinished(proxy.close);
  async function ask(path, body) {
    const headers = { authorization: `Bearer ${proxy.dummyKey}`, "x-amz-target": "Elsewhere" };
    const answer = await fetch(proxy.url + path, { method: "POST", headers, body: JSON.stringify(body) });
    await answer.arrayBuffer();
    return answer.status;
  }
  return { ...seen, cloud, ask, proxy };
}

test.each(WAYS)("%s takes the job's identity at %s, renewed before it lapses", async (provider, path, body) => {
  const { cloud, ask, usage, masked, proxy } = await through(provider);
  const granted = () => cloud.grants.filter(({ kind }) => kind !== "pool");
  expect(await Promise.all([ask(path, body), ask(path, body)])).toEqual([200, 200]);
  expect(granted()).toHaveLength(1);
  vi.setSystemTime(Date.now() + 590_000);
  expect(await ask(path, body)).toBe(200);
  expect(granted()).toHaveLength(2);

  expect(cloud.refused).toEqual([]);
  expect(usage).toMatchObject(Array(3).fill({ input: 1000, output: 100 }));
  expect(masked).toEqual(expect.arrayContaining(["id-token-number-1", ...granted().map(({ token }) => token)]));
  expect(JSON.stringify(cloud.served)).not.toContain(proxy.dummyKey);
});

test.each(WAYS)("%s takes a key at %s, and then no token is exchanged", async (provider, path, body) => {
  const { cloud, ask } = await through(provider, { keys: { [provider]: CLOUD_KEY } });
  expect([await ask(path, body), cloud.grants]).toEqual([200, []]);
});

test("a credential that lapses early is replaced, and a refused exchange ends the run with the remedy", async () => {
  const [provider, path, body] = WAYS[2];
  const { cloud, ask, refusals } = await through(provider);
  await ask(path, body);
  cloud.grants[0].until = 0;
  expect([await ask(path, body), refusals]).toEqual([200, []]);

  cloud.grants[1].until = 0;
  cloud.trust.revoked = true;
  expect(await ask(path, body)).toBe(400);
  const message = /audience is sts.amazonaws.com. Check `providers.bedrock`.*No rule trusts \*\*\*$/;
  expect(refusals).toEqual([{ kind: "credentials", message: expect.stringMatching(message) }]);
});

test.each([
  ["bedrock", "/model/../invoke"],
  ["bedrock", "/model/a%2e%2e/invoke"],
  ["bedrock", "/inference-profiles"],
  ["vertex", "/v1/projects/p/locations/l/endpoints/1:rawPredict"],
  ["vertex", `${ON_VERTEX}/../x:rawPredict`],
  ["azure", "/v1/files"],
  ["openrouter", "/v1/keys"],
])("at %s, %s is out of an agent's reach", (provider, path) => {
  expect(routeOf(path, { provider, accounts: ACCOUNTS })).toBeUndefined();
});

test("the doctor's probe asks each host's model, and tells a refused identity from a wrong key", async () => {
  const model = await startMockModel([handsBack({})]);
  const { accounts, addresses, trust } = await startMockCloud(model);
  const agents = [
    ["claude", "bedrock", CLAUDE],
    ["opencode", "bedrock", "qwen.qwen3-coder-480b-a35b-v1:0"],
    ["claude", "vertex", "claude-sonnet-4-5@20250929"],
    ["gemini", "vertex", "gemini-2.5-pro"],
    ["claude", "foundry", "our-claude"],
    ["codex", "azure", "our-gpt"],
    ["opencode", "openrouter", "openai/gpt-5.5"],
  ].map(([cli, provider, model]) => ({ name: `${cli}-${provider}`, cli, provider, model, accounts }));
  const local = { name: "local", cli: "opencode", model: "qwen3", base_url: model.url, keyless: true };
  const lines = [];
  const log = { mask() {}, line: (line) => lines.push(line) };
  const prove = (keys, agents) => proveKeys({ inputs: { keys, addresses }, log }, { gateways: [], accounts, agents });

  const proofs = await prove({ openrouter: CLOUD_KEY, gateway: "dummy-gateway-key" }, [...agents, local]);
  expect(
    proofs.map(({ outcome }) => outcome),
    lines.join("\n"),
  ).toEqual(Array(10).fill("works"));
  expect(proofs.filter(({ federated }) => federated)).toHaveLength(8);
  expect(JSON.stringify(model.requests)).not.toContain("dummy-gateway-key");

  trust.revoked = true;
  expect(await prove({ anthropic: "sk-ant-oat01-dummy", azure: "dummy-wrong-key" }, [agents[5]])).toEqual([
    { provider: "anthropic", outcome: "refused", status: 0, subscription: true },
    { provider: "openai", outcome: "refused", status: 400, federated: true, exchange: true },
    { provider: "azure", outcome: "refused", status: 403, agent: "codex-azure" },
  ]);
  expect(lines.join("\n")).toContain("No rule trusts ***");
});

test("a subscription's token is refused before it is sent anywhere", () => {
  const inputs = { keys: { anthropic: "sk-ant-oat01-dummy" } };
  expect(() => upstreamFor({ agent: { cli: "claude" }, inputs })).toThrow(/subscription.*API key/);
});

test("Bedrock's frames are read however they are cut, and one that throttles is a rate limit", () => {
  const start = JSON.stringify({ type: "message_start", message: { usage: { input_tokens: 7 } } });
  const stream = Buffer.concat([
    awsChunk(start),
    awsFrame({ ":exception-type": "throttlingException" }, { message: "Wait." }),
  ]);
  const meter = new Meter({ dialect: "anthropic", streamed: true, framed: true, bytes: 1 });
  for (const byte of stream) meter.add(Buffer.from([byte]));
  expect(meter.tokens().input).toBe(7);
  expect(refusalIn({ status: 200, body: meter.error }, { provider: "bedrock" }, 0).kind).toBe("rate-limit");
});

test.each([
  [{ cost: 0.25 }, 0.25],
  [{ cost: 0.25, cost_details: { upstream_inference_cost: 1 } }, 0.25],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 1 } }, 1.25],
  [{ cost: -1 }, undefined],
])("a gateway that reports %j charged %s", (usage, dollars) => {
  const meter = new Meter({ dialect: "openai", streamed: true, bytes: 1 });
  meter.add(Buffer.from(`data: ${JSON.stringify({ usage })}\n\n`));
  expect(meter.dollars).toBe(dollars);
});

test.each([
  { provider: "bedrock", model: CLAUDE, dollars: 0.33 },
  { provider: "bedrock", model: "global.anthropic.claude-sonnet-5-6", dollars: 0.2 },
  { provider: "vertex", model: "claude-sonnet-4-5@20250929", dollars: 0.3 },
  { provider: "azure", model: "gpt-4o-mini", answeredBy: "gpt-5.5-2026-04-23", dollars: 0.5 },
  { provider: "openrouter", model: "openai/gpt-5.5", charged: 0.07, dollars: 0.07 },
  { provider: "openrouter", model: "qwen/qwen3-coder:free", charged: 0, dollars: 0 },
  { provider: "gateway", model: "gpt-5.5", charged: 0, dollars: 0.5 },
  {
    provider: "gateway",
    model: "gpt-5.5",
    charged: 0.07,
    prices: { "gpt-5.5": { input: 1, output: 1 } },
    dollars: 0.1,
  },
  { provider: "gateway", model: "qwen3-coder", keyless: true, dollars: 0 },
  { provider: "gateway", model: "ours", keyless: true, prices: { ours: { input: 1, output: 1 } }, dollars: 0.1 },
])("100,000 tokens of $model at $provider cost $dollars", ({ dollars, ...request }) => {
  const tokens = { input: 100_000, output: 0, cacheRead: 0, cacheWrite: 0 };
  expect(priceOf({ prices: {}, tokens, ...request })).toMatchObject({ dollars: expect.closeTo(dollars), known: true });
});
