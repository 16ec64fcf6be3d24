import { request } from "undici";
import type { Inputs } from "./inputs.ts";
import type { KeyProof } from "./protocol/messages.ts";
import { PROVIDERS } from "./protocol/providers.ts";
import { dispatcherFor } from "./proxy/dispatcher.ts";
import { refusalIn } from "./proxy/refusals.ts";
import { HOSTS, keyHeaders, type Upstream } from "./proxy/routes.ts";

const TIMEOUT_MS = 20_000;

/** Tries each key where an agent would send it. */
export function proveKeys(
  { keys, addresses }: Pick<Inputs, "keys" | "addresses">,
  gateways: string[],
): Promise<KeyProof[]> {
  const upstreams = PROVIDERS.flatMap((provider): Upstream[] => {
    const key = keys[provider];
    if (!key) return [];
    return (provider === "gateway" ? gateways : [addresses?.[provider]]).map((baseUrl) => ({ provider, key, baseUrl }));
  });
  return Promise.all(upstreams.map(proveKey));
}

/** Listing models needs a good key, and costs nothing. */
export async function proveKey(upstream: Upstream): Promise<KeyProof> {
  const { provider } = upstream;
  const dialect = provider === "gateway" ? "anthropic" : provider;
  const base = (upstream.baseUrl ?? HOSTS[dialect]).replace(/(\/v1(beta)?)?\/*$/, "");
  const dispatcher = dispatcherFor(base);
  try {
    // This follows no redirect, which would take the key elsewhere.
    const { statusCode: status, body } = await request(`${base}/${dialect === "google" ? "v1beta" : "v1"}/models`, {
      headers: {
        ...keyHeaders(dialect, upstream),
        ...(dialect === "anthropic" && { "anthropic-version": "2023-06-01" }),
      },
      signal: AbortSignal.timeout(TIMEOUT_MS),
      dispatcher,
    });
    const refusal = refusalIn({ status, body: await body.text() }, provider, Date.now());
    // A restricted key may call models and yet be forbidden to list them.
    const refused = refusal?.kind === "credentials" && status !== 403;
    return { provider, status, outcome: status === 200 ? "works" : refused ? "refused" : "unproved" };
  } catch {
    return { provider, status: 0, outcome: "unproved" };
  } finally {
    await dispatcher.destroy();
  }
}
