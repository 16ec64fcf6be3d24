import { calcPrice, findProvider } from "@pydantic/genai-prices";
import type { Assignment, Price } from "../protocol/assignment.ts";
import type { Tokens } from "./meter.ts";
import { RECENT_MODELS } from "./recent-models.ts";

/** About what a vendor asks for its strong model. */
const TYPICAL_PRICE: Price = { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 };

const RECENT = { id: "recent", name: "Recent models", api_pattern: "", models: RECENT_MODELS };
const VENDORS = ["anthropic", "openai", "google", "deepseek", "mistral", "x-ai", "moonshotai"];

const withoutVendor = (model: string) => model.slice(model.lastIndexOf("/") + 1);

/** A name's words without its version, so that `gpt-6-sol` and `gpt-6.2-sol` are of one line. */
const lineOf = (model: string) => model.toLowerCase().replace(/[-.@]?(\d+|latest|preview)/g, "");

function fromTable(model: string, { input, output, cacheRead, cacheWrite }: Tokens) {
  const usage = {
    input_tokens: Math.max(input, cacheRead + cacheWrite),
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
  };
  const listed = calcPrice(usage, model, { provider: RECENT }) ?? calcPrice(usage, model);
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

/** What one request cost: by the config's price, or else the list price, or else an estimate. */
export function priceOf(request: { model: string; tokens: Tokens; prices: Assignment["prices"] }): {
  dollars: number;
  known: boolean;
  contextLimit?: number;
} {
  const { model, tokens, prices } = request;
  const name = withoutVendor(model);
  const entries = Object.entries(prices);
  const [, own] = entries.find(([key]) => key === model) ?? entries.find(([key]) => withoutVendor(key) === name) ?? [];
  const listed = fromTable(name, tokens);
  const relative = listed ? undefined : newestOfLine(name);
  const nearest = relative ? fromTable(relative, tokens) : listed;
  const given = own ?? (listed ? undefined : prices.unknown);
  return {
    dollars: given ? costAt(given, tokens) : (nearest?.dollars ?? costAt(TYPICAL_PRICE, tokens)),
    known: Boolean(own ?? listed),
    // The table leaves out the size of Gemini's Pro models.
    contextLimit: given?.context ?? nearest?.contextLimit ?? (name.startsWith("gemini-") ? 1_048_576 : undefined),
  };
}
