import { AwsV4Signer } from "aws4fetch";
import { RunFailure } from "../failure.ts";
import type { Inputs } from "../inputs.ts";
import type { Log } from "../log.ts";
import type { Agent } from "../protocol/assignment.ts";
import { PROVIDER_KEYS, type Provider, providerOf, VENDORS } from "../protocol/providers.ts";
import { ANTHROPIC_OAUTH, exchangeFor } from "./exchanges.ts";
import { Federation } from "./federation.ts";
import type { Dialect, Endpoint } from "./routes.ts";

/** With neither a key nor federation, it is a server that asks for nothing. */
export interface Upstream extends Endpoint {
  key?: string;
  federation?: Federation;
}

interface Holder {
  inputs: Pick<Inputs, "keys" | "addresses">;
  log: Pick<Log, "mask">;
}

export const isSubscriptionToken = (key = ""): boolean => key.startsWith("sk-ant-oat");

/** A key is used where the job has one, as in the providers' own SDKs. Undefined if it has no way in. */
export function reach(endpoint: Endpoint, { inputs, log }: Holder): Upstream | undefined {
  const { provider } = endpoint;
  const located = { ...endpoint, baseUrl: endpoint.baseUrl ?? inputs.addresses?.[provider] };
  const key = inputs.keys[provider];
  if (key) return { ...located, key };
  const exchange = exchangeFor(located);
  return exchange && { ...located, federation: new Federation({ provider, exchange, log }) };
}

export function upstreamFor({ agent, ...holder }: Holder & { agent: Agent }): Upstream {
  const provider = providerOf(agent);
  if (!provider) {
    const prefixes = VENDORS.map((name) => `${name}/`).join(", ");
    const remedy = `Start its \`model\` with one of ${prefixes}, or give it a \`provider\` or a \`base_url\`.`;
    throw new RunFailure("setup", `Legion cannot tell which key the agent ${agent.name} needs. ${remedy}`);
  }
  const endpoint = { provider, baseUrl: agent.base_url, accounts: agent.accounts };
  const upstream = agent.keyless ? endpoint : reach(endpoint, holder);
  const secret = PROVIDER_KEYS[provider];
  if (!upstream) {
    throw new RunFailure(
      "setup",
      `The agent ${agent.name} needs the secret ${secret}, which this job does not have. ` +
        "Add it to the repository's Actions secrets, and check that .github/workflows/legion.yml passes it on." +
        (provider === "gateway" ? " For a server that takes no key, give the agent `keyless: true`." : ""),
    );
  }
  if (!agent.keyless && isSubscriptionToken(holder.inputs.keys[provider])) {
    const why = "whose terms do not let Legion pass it on. Put an API key there, or use federation.";
    throw new RunFailure("credentials", `${secret} holds the token of a Claude subscription, ${why}`);
  }
  return upstream;
}

function keyHeaders(provider: Provider, dialect: Dialect, key: string): Record<string, string> {
  const bearer = { authorization: `Bearer ${key}` };
  if (dialect === "openai" || ["openrouter", "bedrock", "vertex"].includes(provider)) return bearer;
  return { ...(provider === "gateway" && bearer), [dialect === "google" ? "x-goog-api-key" : "x-api-key"]: key };
}

/** The headers that prove who sends a request. A signature covers its time and its body, so ask again for each try. */
export async function credentialsFor(
  { provider, accounts, key, federation }: Upstream,
  request: { dialect: Dialect; url: string; body?: Buffer; betas?: string | string[] },
): Promise<Record<string, string>> {
  if (!federation) return key ? keyHeaders(provider, request.dialect, key) : {};
  const { token, aws } = await federation.grant();
  if (aws) {
    const { url, body } = request;
    const scope = { service: "bedrock", region: accounts?.bedrock?.region };
    const signer = new AwsV4Signer({ url, body: body && new Uint8Array(body), ...aws, sessionToken: token, ...scope });
    return Object.fromEntries((await signer.sign()).headers);
  }
  const betas = [request.betas ?? [], ANTHROPIC_OAUTH].flat().join(",");
  return { authorization: `Bearer ${token}`, ...(provider === "anthropic" && { "anthropic-beta": betas }) };
}
