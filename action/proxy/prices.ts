import { calcPrice } from "@pydantic/genai-prices";
import type { Assignment, Price } from "../protocol/assignment.ts";
import type { Tokens } from "./meter.ts";

/** Above nearly every real model, so that a budget stops an unknown one early and not late. */
const UNKNOWN_PRICE: Price = { input: 30, output: 150 };

const withoutVendor = (model: string) => model.slice(model.lastIndexOf("/") + 1);

function fromTable(model: string, { input, output, cacheRead, cacheWrite }: Tokens) {
  const usage = {
    input_tokens: Math.max(input, cacheRead + cacheWrite),
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
  };
  return calcPrice(usage, withoutVendor(model));
}

/** What one request cost: by the config's price, or else the table's, or else the price of an unknown model. */
export function priceOf(request: { model: string; tokens: Tokens; prices: Assignment["prices"] }): {
  dollars: number;
  known: boolean;
  contextLimit?: number;
} {
  const { model, tokens, prices } = request;
  const listed = fromTable(model, tokens);
  const entries = Object.entries(prices);
  const [, own] =
    entries.find(([name]) => name === model) ??
    entries.find(([name]) => withoutVendor(name) === withoutVendor(model)) ??
    [];
  const contextLimit = listed?.model.context_window;
  if (!own && listed?.total_price) return { dollars: listed.total_price, known: true, contextLimit };
  const { input, output } = own ?? prices.unknown ?? UNKNOWN_PRICE;
  return { dollars: (tokens.input * input + tokens.output * output) / 1e6, known: own !== undefined, contextLimit };
}
