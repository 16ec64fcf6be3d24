import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { confine } from "../../action/process/confine.ts";
import { Meter } from "../../action/proxy/meter.ts";
import { priceOf } from "../../action/proxy/prices.ts";
import { startProxy } from "../../action/proxy/proxy.ts";
import { refusalIn } from "../../action/proxy/refusals.ts";
import { routeOf } from "../../action/proxy/routes.ts";
import { pauseAfter } from "../../action/proxy/upstream.ts";

const KEY = "dummy-real-key-0123456789";
const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

test.each([
  ["anthropic", undefined, "/v1/messages?beta=true", "https://api.anthropic.com/v1/messages?beta=true"],
  ["openai", undefined, "/v1/responses", "https://api.openai.com/v1/responses"],
  [
    "google",
    undefined,
    "/v1beta/models/g-2.5:countTokens?key=x",
    "https://generativelanguage.googleapis.com/v1beta/models/g-2.5:countTokens",
  ],
  ["gateway", "https://llm.example/v1/", "/v1/messages", "https://llm.example/v1/messages"],
  ["gateway", "https://llm.example/api/v4", "/v1/chat/completions", "https://llm.example/api/v4/chat/completions"],
  ["anthropic", undefined, "/v1/responses", undefined],
  ["anthropic", undefined, "/v1/messages/batches", undefined],
  ["openai", undefined, "/v1/responses/../files", undefined],
  ["google", undefined, "/v1beta/models/../files:generateContent", undefined],
])("for %s at %s, %s goes to %s", (provider, baseUrl, path, url) => {
  expect(routeOf(path, { provider, baseUrl })?.url).toBe(url);
});

test.each([
  [401, "invalid x-api-key", "credentials"],
  [400, "API key not valid. Please pass a valid API key.", "credentials"],
  [400, "Your credit balance is too low.", "quota"],
  [402, "", "quota"],
  [429, '{"error":{"code":"insufficient_quota"}}', "quota"],
  [429, 'quota {"quotaId":"RequestsPerDayPerProject","retryDelay":"9s"}', "quota"],
  [429, 'quota {"quotaId":"RequestsPerMinutePerProject"}', "rate-limit"],
  [429, "rate_limit_error", "rate-limit"],
  [429, "Resource has been exhausted (e.g. check quota).", "rate-limit"],
  [
    429,
    "You exceeded your current quota, please check your plan and billing details. Please retry in 20.5s.",
    "rate-limit",
  ],
  [
    429,
    "Exceeded the token rate limit. Please retry after 6 seconds, or see https://aka.ms/oai/quotaincrease.",
    "rate-limit",
  ],
  [429, "Quota exceeded for metric: free_tier_requests, limit: 0. Please retry in 9s.", "quota"],
  [429, "Request too large for gpt-5.5 on tokens per min (TPM): Limit 30000, Requested 41000.", "quota"],
  [403, "Rate limit exceeded", "rate-limit"],
  [403, "Quota exceeded for this project.", "quota"],
  [403, "This API requires a quota project.", "credentials"],
  [408, "", "rate-limit"],
  [400, '{"error":{"code":"tool_use_failed"}}', "rate-limit"],
  [529, "Overloaded", "rate-limit"],
  [200, "overloaded_error", "rate-limit"],
  [400, "prompt is too long", undefined],
  [404, "no such model", undefined],
])("HTTP %i with %j is %s", (status, body, kind) => {
  expect(refusalIn({ status, body }, { provider: "openai", key: KEY }, 0)?.kind).toBe(kind);
});

test.each([
  [{ retryAfter: "1.5" }, 2],
  [{ retryAfter: new Date(60_000).toUTCString() }, 60],
  [{ body: '{"retryDelay": "37s"}' }, 37],
  [{ body: "Please retry after 6 seconds." }, 6],
  [{ retryAfter: "soon" }, undefined],
])("a rate limit with %j asks for a wait of %s seconds", (answer, seconds) => {
  expect(refusalIn({ status: 429, body: "", ...answer }, { provider: "google", key: KEY }, 0).retryAfterSeconds).toBe(
    seconds,
  );
});

test.each([
  [403, "Country, region, or territory not supported", /forbids this request.*It said: Country, region/],
  [403, "The key sk-pro***abcd may not use this model", /It said: The key \*\*\* may not use this model$/],
  [403, "API key not valid", /Replace that Actions secret\. It said: API key not valid/],
  [401, "Incorrect API key provided: sk-pro***abcd", /Replace that Actions secret\.$/],
])("HTTP %i with %j is explained", (status, message, explained) => {
  expect(
    refusalIn({ status, body: JSON.stringify({ error: { message } }) }, { provider: "openai", key: KEY }, 0).message,
  ).toMatch(explained);
});

test.each([
  { kind: "rate-limit", tries: 0, waited: 0, retryAfterSeconds: 20, pause: 20 },
  { kind: "rate-limit", tries: 3, waited: 7, retryAfterSeconds: 0, pause: 8 },
  { kind: "rate-limit", tries: 9, waited: 180, pause: 30 },
  { kind: "rate-limit", tries: 11, waited: 230, pause: undefined },
  { kind: "agent", tries: 3, waited: 7, pause: undefined },
  { kind: "quota", tries: 0, waited: 0, pause: undefined },
])("after $kind for $waited seconds, the pause is $pause", ({ tries, waited, pause, ...refusal }) => {
  expect(pauseAfter(refusal, { tries, waited })).toBe(pause);
});

const anthropic = { input_tokens: 40, cache_read_input_tokens: 60, output_tokens: 7 };
const responses = { input_tokens: 100, input_tokens_details: { cached_tokens: 60 }, output_tokens: 7 };
const chat = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 60 }, completion_tokens: 7 };
const google = { promptTokenCount: 100, cachedContentTokenCount: 60, candidatesTokenCount: 3, thoughtsTokenCount: 4 };

test.each([
  ["anthropic", JSON.stringify({ usage: anthropic })],
  ["anthropic", sse({ message: { usage: { ...anthropic, output_tokens: 1 } } }, { usage: { output_tokens: 7 } })],
  ["openai", JSON.stringify({ usage: responses })],
  ["openai", sse({ response: { usage: null } }, { type: "response.completed", response: { usage: responses } })],
  ["openai", JSON.stringify({ usage: chat })],
  ["openai", sse({ choices: ["é"] }, { usage: chat })],
  ["google", JSON.stringify([{ usageMetadata: google }])],
  ["google", sse({ usageMetadata: { promptTokenCount: 100 } }, { usageMetadata: google })],
])("the meter reads %s's usage, however it is cut up (%#)", (dialect, body) => {
  const meter = new Meter({ dialect, streamed: body.startsWith("data:"), bytes: 1 });
  for (const byte of Buffer.from(body)) meter.add(Buffer.of(byte));
  expect(meter.tokens()).toEqual({ input: 100, output: 7, cacheRead: 60, cacheWrite: 0 });
});

test("an answer that reports no usage is not free", () => {
  expect(new Meter({ dialect: "openai", streamed: true, bytes: 4000 }).tokens().input).toBe(1000);
});

const CACHED = { input: 2, output: 10, cache_read: 0.2, cache_write: 4 };

test.each([
  { model: "claude-sonnet-4-5", dollars: 0.45 },
  { model: "anthropic/claude-sonnet-4-5", cacheRead: 100_000, dollars: 0.18 },
  { model: "claude-sonnet-4-5", prices: { "anthropic/claude-sonnet-4-5": { input: 1, output: 10 } }, dollars: 0.2 },
  { model: "home-made", prices: { "home-made": { input: 0, output: 0 } }, dollars: 0 },
  { model: "home-made", prices: { unknown: { input: 2, output: 10 } }, dollars: 0.3, known: false },
  { model: "home-made", prices: { "home-made": CACHED }, cacheRead: 50_000, cacheWrite: 40_000, dollars: 0.29 },
  { model: "home-made", dollars: 0.75, known: false },
  { model: "home-made", cacheRead: 100_000, dollars: 0.3, known: false },
  { model: "", dollars: 0.75, known: false },
  { model: "claude-sonnet-5-6", cacheRead: 100_000, dollars: 0.11 },
  { model: "claude-sonnet-9", cacheRead: 100_000, dollars: 0.11, known: false },
  { model: "openai/gpt-9.1-astra", dollars: 1.2, known: false },
])(
  "$model with $prices costs $dollars",
  ({ model, prices = {}, cacheRead = 0, cacheWrite = 0, dollars, known = true }) => {
    const tokens = { input: 100_000, output: 10_000, cacheRead, cacheWrite };
    expect(priceOf({ model, tokens, prices })).toMatchObject({ dollars: expect.closeTo(dollars), known });
  },
);

async function proxyTo(answer, admit = async () => true) {
  const seen = { requests: [], usage: [], refusals: [] };
  const server = createServer(async (request, response) => {
    seen.requests.push({ headers: request.headers, body: await text(request) });
    answer(response, seen.requests.length);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = await startProxy({
    upstream: { provider: "gateway", key: KEY, baseUrl: `http://127.0.0.1:${server.address().port}/v1` },
    admit,
    onUsage: ({ model, tokens }) => seen.usage.push({ model, ...tokens }),
    onRefusal: (refusal, final) => seen.refusals.push({ ...refusal, final }),
  });
  onTestFinished(async () => {
    await proxy.close();
    server.close().closeAllConnections();
  });
  const ask = ({ path = "/v1/messages", key = proxy.dummyKey } = {}) =>
    fetch(proxy.url + path, { method: "POST", headers: { "x-api-key": key }, body: '{"model":"m"}' });
  return { ...seen, ask, proxy };
}

const STREAM = { "content-type": "text/event-stream" };

test("the proxy swaps the key, streams, and meters an answer that is cut short", async () => {
  const start = sse({ message: { usage: anthropic } });
  const { ask, proxy, requests, usage } = await proxyTo((response) => response.writeHead(200, STREAM).write(start));
  const { value } = await (await ask()).body.getReader().read();
  expect(Buffer.from(value).toString()).toBe(start);
  expect(requests).toMatchObject([{ headers: { "x-api-key": KEY }, body: '{"model":"m"}' }]);
  expect(JSON.stringify(requests)).not.toContain(proxy.dummyKey);
  await proxy.interrupt();
  expect(usage).toMatchObject([{ model: "m", input: 100 }]);
});

test("nothing is forwarded without the session's key, a model's path and a permit", async () => {
  const { ask, requests } = await proxyTo(
    (response) => response.end(),
    async () => false,
  );
  const answers = await Promise.all([ask({ key: "guess" }), ask({ path: "/v1/files" }), ask()]);
  expect(answers.map(({ status }) => status)).toEqual([401, 404, 400]);
  expect(requests).toEqual([]);
});

test("a short rate limit is waited out, and a long one is reported with its delay", async () => {
  const { ask, refusals } = await proxyTo((response, count) =>
    response.writeHead(count === 2 ? 200 : 429, { "retry-after": count === 1 ? "0" : "900" }).end("{}"),
  );
  expect((await ask()).status).toBe(200);
  await ask();
  expect(refusals).toMatchObject([{ final: false }, { kind: "rate-limit", retryAfterSeconds: 900, final: true }]);
});

test.each([
  ["is cut", (response) => response.write(sse({}), () => response.destroy()), "was cut off"],
  ["is abandoned", (response) => response.end(sse({ choices: [{ finish_reason: "error" }] })), "was cut off"],
  ["ends early", (response) => response.end(sse({ type: "message_start" })), "was cut off"],
  [
    "is malformed",
    (response) => response.end(sse({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] })),
    "malformed",
  ],
])("a stream that %s is the provider's fault", async (_, send, words) => {
  const { ask, refusals } = await proxyTo((response) => send(response.writeHead(200, STREAM)));
  await (await ask()).text().catch(String);
  expect(refusals).toMatchObject([{ kind: "rate-limit", message: expect.stringContaining(words), final: false }]);
});

test("a spent quota is seen inside a stream too", async () => {
  const failed = sse({ type: "response.failed", response: { error: { code: "insufficient_quota" } } });
  const { ask, refusals } = await proxyTo((response) => response.writeHead(200, STREAM).end(failed));
  await (await ask({ path: "/v1/responses" })).text();
  expect(refusals).toMatchObject([{ kind: "quota", final: true }]);
});

test("an error that quotes the key reaches the agent without it", async () => {
  const { ask } = await proxyTo((response) => response.writeHead(400).end(`Bad request from ${KEY}`));
  expect(await (await ask()).text()).toBe("Bad request from ***");
});

test("a confined process cannot see this one or gain privileges, where the system allows", async () => {
  const warnings = [];
  const script = `test -e /proc/${process.pid}/environ || echo hidden; grep -s NoNewPrivs /proc/self/status; echo "$KEPT"`;
  const launch = { command: "/bin/sh", args: ["-c", script], env: { KEPT: "it's $here" } };
  const { command, args, env } = await confine(launch, { line: (line) => warnings.push(line) });
  const printed = execFileSync(command, args, { env, encoding: "utf8" });
  if (command === launch.command) expect(printed).toContain("it's $here");
  else expect({ printed, warnings }).toEqual({ printed: "hidden\nNoNewPrivs:\t1\nit's $here\n", warnings: [] });
});
