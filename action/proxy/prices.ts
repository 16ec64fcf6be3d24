import { calcPrice, findProvider } from "@pydantic/genai-prices";
import type { Assignment, Price } from "../protocol/assignment.ts";
import type { Provider } from "../protocol/providers.ts";
import type { Tokens } from "./meter.ts";
import { RECENT_MODELS } from "./recent-models.ts";

/** About what a vendor asks for its strong model. */
const TYPICAL_PRICE: Price = { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 };

const RECENT = { id: "recent", name: "Recent models", api_pattern: "", models: RECENT_MODELS };
const VENDORS = ["anthropic", "openai", "google", "deepseek", "mistral", "x-ai", "moonshotai"];

/** Gateways write `anthropic/claude-…`, Bedrock `us.anthropic.claude-…-v1:0`, and Vertex `claude-…@20250929`. */
const withoutVendor = (model: string) =>
  model
    .slice(model.lastIndexOf("/") + 1)
    .replace(/^([a-z-]+\.)?(anthropic|openai)\./, "")
    .replace(/-v\d+:\d+$|@\d{8}$/, "");

/** Those that have their own list prices, by the table's names for them. */
const RESELLERS: Partial<Record<Provider, string>> = { bedrock: "aws", openrouter: "openrouter" };

/** A name's words without its version, so that `gpt-6-sol` and `gpt-6.2-sol` are of one line. */
const lineOf = (model: string) => model.toLowerCase().replace(/[-.@]?(\d+|latest|preview)/g, "");

function fromTable(model: string, { input, output, cacheRead, cacheWrite }: Tokens, providerId?: string) {
  const usage = {
    input_tokens: Math.max(input, cacheRead + cacheWrite),
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
  };
  const listed = providerId
    ? calcPrice(usage, model, { providerId })
    : (calcPrice(usage, model, { provider: RECENT }) ?? calcPrice(usage, model));
  return listed?.total_price ? { dollars: listed.total_price, contextLimit: listed.model.context_window } : undefined;
}

function newestOfLine(model: string): string | undefined {
  const version = (id: string) => id.match(/\d+/g)?.join(".") ?? "";
  return [...RECENT_MODELS, ...VENDORS.flatMap((providerId) => findProvider({ providerId })?.models ?? [])]
    .map(({ id }) => id)
    .filter((id) => lineOf(id) === lineOf(model))
    .sort((one, other) => version(one).localeCompare(version(other), "en", { numeric: true }))
    .at(-1);
}

function costAt({ input, output, cache_read = input, cache_write = input }: Price, tokens: Tokens): number {
  const fresh = Math.max(0, tokens.input - tokens.cacheRead - tokens.cacheWrite);
  return (
    (fresh * input + tokens.cacheRead * cache_read + tokens.cacheWrite * cache_write + tokens.output * output) / 1e6
  );
}

/** One answered request. */
export interface Metering {
  model: string;
  tokens: Tokens;
  /** The model that the answer names. */
  answeredBy?: string;
  /** The dollars that a gateway says it charged. */
  charged?: number;
}

/** What one request cost: by the config's price, or else the gateway's word, the list price, or an estimate. */
export function priceOf(request: Metering & { prices: Assignment["prices"]; provider?: Provider; keyless?: boolean }): {
  dollars: number;
  known: boolean;
  contextLimit?: number;
} {
  const { model, tokens, prices, provider, answeredBy = model } = request;
  const name = withoutVendor(model);
  const entries = Object.entries(prices);
  const [, own] = entries.find(([key]) => key === model) ?? entries.find(([key]) => withoutVendor(key) === name) ?? [];
  const reseller = provider && RESELLERS[provider];
  // A deployment at Microsoft may have any name, that of another model too.
  const names = provider === "azure" || provider === "foundry" ? [answeredBy, model] : [model, answeredBy];
  const atVendor = [...new Set(names)].map((one) => fromTable(withoutVendor(one), tokens)).find(Boolean);
  const listed = (reseller ? fromTable(model, tokens, reseller) : undefined) ?? atVendor;
  const relative = listed ? undefined : newestOfLine(name);
  const nearest = relative ? fromTable(relative, tokens) : listed;
  const given = own ?? (listed ? undefined : prices.unknown);
  // LiteLLM says 0 of a model whose price it lacks, while OpenRouter's free models are free.
  const said = provider === "openrouter" ? request.charged : request.charged || undefined;
  const charged = own ? undefined : (said ?? (request.keyless ? 0 : undefined));
  return {
    dollars: charged ?? (given ? costAt(given, tokens) : (nearest?.dollars ?? costAt(TYPICAL_PRICE, tokens))),
    known: charged !== undefined || Boolean(own ?? listed),
    contextLimit:
      given?.context ??
      nearest?.contextLimit ??
      atVendor?.contextLimit ??
      // The table leaves out the size of Gemini's Pro models.
      (name.startsWith("gemini-") ? 1_048_576 : undefined),
  };
}
