import { request } from "undici";
import { messageOf } from "./failure.ts";
import type { Agent } from "./protocol/assignment.ts";
import type { Claimed, KeyProof } from "./protocol/messages.ts";
import { VENDORS } from "./protocol/providers.ts";
import { credentialsFor, isSubscriptionToken, reach, type Upstream, upstreamFor } from "./proxy/credentials.ts";
import { dispatcherFor } from "./proxy/dispatcher.ts";
import { ExchangeFailure } from "./proxy/federation.ts";
import { refusalIn, wordsIn } from "./proxy/refusals.ts";
import { addressOf, type Dialect, routeOf } from "./proxy/routes.ts";
import type { Job } from "./run/context.ts";

/** A local server may have to load its model first. */
const TIMEOUT_MS = 60_000;

/** `why` is for the job's log alone. */
type Proof = KeyProof & { why?: string };

/** Tries each key and each identity where an agent would use it. */
export async function proveKeys(
  job: Pick<Job, "inputs" | "log">,
  { gateways, accounts, agents = [] }: NonNullable<Claimed["probe"]>,
): Promise<KeyProof[]> {
  const endpoints = [
    ...VENDORS.map((provider) => ({ provider, accounts })),
    ...gateways.map((baseUrl) => ({ provider: "gateway" as const, baseUrl })),
  ];
  const proofs = await Promise.all([
    ...endpoints.flatMap((endpoint) => reach(endpoint, job) ?? []).map(proveKey),
    ...agents.map((agent) => proveAgent(agent, job)),
  ]);
  return proofs.map(({ why, ...proof }) => {
    const what = proof.agent
      ? `The agent ${proof.agent}`
      : `The ${proof.provider} ${proof.federated ? "identity" : "key"}`;
    job.log.line(`${what}: ${proof.outcome} (HTTP ${proof.status}). ${why ?? ""}`.trim());
    return proof;
  });
}

/** Listing models needs a good key, and costs nothing. */
export async function proveKey(upstream: Upstream): Promise<Proof> {
  const { provider } = upstream;
  if (isSubscriptionToken(upstream.key)) return { provider, outcome: "refused", status: 0, subscription: true };
  const dialect = provider === "openai" || provider === "google" ? provider : "anthropic";
  const base = addressOf(upstream).replace(/\/v1(beta)?$/, "");
  const proof = await send(upstream, { dialect, url: `${base}/${dialect === "google" ? "v1beta" : "v1"}/models` });
  // A restricted key may call models and yet be forbidden to list them.
  return proof.status === 403 && !proof.exchange ? { ...proof, outcome: "unproved" } : proof;
}

/** The least that the agent's CLI could ask its model, by the path that it would use. */
function smallRequest({ cli, provider, model = "" }: Agent): [path: string, body: object] {
  const text = "Say OK.";
  const asked = { max_tokens: 16, messages: [{ role: "user", content: text }] };
  if (cli === "gemini") {
    const path = `${provider === "vertex" ? "/v1beta1/publishers/google" : "/v1beta"}/models/${model}:generateContent`;
    return [path, { contents: [{ role: "user", parts: [{ text }] }], generationConfig: { maxOutputTokens: 16 } }];
  }
  if (cli === "codex" || provider === "azure") return ["/v1/responses", { model, input: text, max_output_tokens: 16 }];
  if (cli === "opencode") return ["/v1/chat/completions", { model, ...asked }];
  if (provider === "bedrock") {
    return [`/model/${encodeURIComponent(model)}/invoke`, { anthropic_version: "bedrock-2023-05-31", ...asked }];
  }
  if (provider === "vertex") {
    const path = `/v1/projects/-/locations/-/publishers/anthropic/models/${model}:rawPredict`;
    return [path, { anthropic_version: "vertex-2023-10-16", ...asked }];
  }
  return ["/v1/messages", { model, ...asked }];
}

/** A cloud grants each model by itself, in each region, so only a request to that model proves anything. */
async function proveAgent(agent: Agent, job: Pick<Job, "inputs" | "log">): Promise<Proof> {
  const unsent = { provider: agent.provider ?? "gateway", agent: agent.name, outcome: "unproved", status: 0 } as const;
  try {
    const upstream = upstreamFor({ ...job, agent });
    const [path, body] = smallRequest(agent);
    const route = routeOf(path, upstream);
    if (!route) return { ...unsent, why: "Its `model` is not the name of one." };
    return { ...(await send(upstream, { ...route, body: Buffer.from(JSON.stringify(body)) })), agent: agent.name };
  } catch (error) {
    return { ...unsent, why: messageOf(error) };
  }
}

async function send(upstream: Upstream, sent: { dialect: Dialect; url: string; body?: Buffer }): Promise<Proof> {
  const { dialect, url, body } = sent;
  const tried = { provider: upstream.provider, ...(upstream.federation && { federated: true }) };
  const versioned = dialect === "anthropic" && !["bedrock", "vertex"].includes(upstream.provider);
  const dispatcher = dispatcherFor(url);
  try {
    const headers = {
      ...(await credentialsFor(upstream, sent)),
      ...(versioned && { "anthropic-version": "2023-06-01" }),
      ...(body && { "content-type": "application/json" }),
    };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    // This follows no redirect, which would take the key elsewhere.
    const answer = await request(url, { method: body ? "POST" : "GET", headers, body, signal, dispatcher });
    const [status, text] = [answer.statusCode, await answer.body.text()];
    if (status === 200) return { ...tried, status, outcome: "works" };
    const refusal = refusalIn({ status, body: text }, upstream, Date.now());
    const outcome = refusal?.kind === "credentials" ? "refused" : "unproved";
    return { ...tried, status, outcome, why: refusal?.message ?? wordsIn(text) };
  } catch (error) {
    const why = messageOf(error);
    if (!(error instanceof ExchangeFailure)) return { ...tried, status: 0, outcome: "unproved", why };
    const outcome = error.refusal.kind === "credentials" ? "refused" : "unproved";
    return { ...tried, status: error.status, outcome, exchange: true, why };
  } finally {
    await dispatcher.destroy();
  }
}
