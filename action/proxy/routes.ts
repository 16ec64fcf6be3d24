import type { Provider } from "../protocol/providers.ts";

export type Dialect = "anthropic" | "openai" | "google";

export interface Upstream {
  provider: Provider;
  /** A gateway's address, as the config gives it. */
  baseUrl?: string;
  key: string;
}

export interface Route {
  dialect: Dialect;
  url: string;
  /** False for counting tokens, which is free. */
  billed: boolean;
  /** Google names the model in the path, the others in the body. */
  model?: string;
}

// Nothing else of a provider's API, such as files, batches or keys, is within the agent's reach.
const PATHS: Record<Dialect, RegExp> = {
  anthropic: /^\/v1\/messages(?<free>\/count_tokens)?$/,
  openai: /^\/v1\/(responses(\/compact)?|chat\/completions)$/,
  google: /^\/v1(beta)?\/models\/(?<model>\w[\w.-]*):(generateContent|streamGenerateContent|(?<free>countTokens))$/,
};

export const HOSTS: Record<Dialect, string> = {
  anthropic: "https://api.anthropic.com",
  openai: "https://api.openai.com/v1",
  google: "https://generativelanguage.googleapis.com",
};

const DIALECTS = ["anthropic", "openai", "google"] as const;

/** Where a request goes, or undefined if it is not for a model of this upstream. */
export function routeOf(target: string, { provider, baseUrl }: Omit<Upstream, "key">): Route | undefined {
  const [path = "", query] = target.split("?");
  const dialect = DIALECTS.find((name) => [name, "gateway"].includes(provider) && PATHS[name].test(path));
  if (!dialect) return undefined;
  const { free, model } = PATHS[dialect].exec(path)?.groups ?? {};
  const base = (baseUrl ?? HOSTS[dialect]).replace(/\/+$/, "");
  // By custom an OpenAI base URL holds the version, while the others' clients add it.
  const address = dialect === "openai" ? base + path.slice("/v1".length) : base.replace(/\/v1(beta)?$/, "") + path;
  const kept = new URLSearchParams([...new URLSearchParams(query)].filter(([name]) => /^(alt|beta)$/.test(name)));
  return { dialect, url: kept.size ? `${address}?${kept}` : address, billed: !free, model };
}

export function keyHeaders(dialect: Dialect, { provider, key }: Upstream): Record<string, string> {
  return {
    ...((dialect === "openai" || provider === "gateway") && { authorization: `Bearer ${key}` }),
    ...(dialect === "anthropic" && { "x-api-key": key }),
    ...(dialect === "google" && { "x-goog-api-key": key }),
  };
}
