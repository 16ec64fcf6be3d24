import type { ModelInfo } from "@pydantic/genai-prices";

interface Rates {
  input: number;
  output: number;
  cacheRead: number;
}

function claude(id: string, { input, output, cacheRead }: Rates): ModelInfo {
  const prices = { input_mtok: input, output_mtok: output, cache_read_mtok: cacheRead, cache_write_mtok: input * 1.25 };
  return { id, match: { equals: id }, context_window: 1_000_000, prices };
}

function gpt(id: string, { input, output, cacheRead }: Rates): ModelInfo {
  const whenLong = (base: number, times: number) => ({ base, tiers: [{ start: 272_000, price: base * times }] });
  const prices = {
    input_mtok: whenLong(input, 2),
    output_mtok: whenLong(output, 1.5),
    cache_read_mtok: whenLong(cacheRead, 2),
    cache_write_mtok: whenLong(input * 1.25, 2),
  };
  return { id, match: { equals: id }, context_window: 1_050_000, prices };
}

/**
 * List prices of the models that the pinned CLIs offer and `@pydantic/genai-prices` lacks.
 * After a CLI is upgraded, test/tools/model-prices.test.ts names those that are missing here.
 */
export const RECENT_MODELS: ModelInfo[] = [
  claude("claude-sonnet-5-6", { input: 2, output: 10, cacheRead: 0.1 }),
  claude("claude-opus-5-6", { input: 4, output: 20, cacheRead: 0.2 }),
  claude("claude-fable-5-2", { input: 8, output: 40, cacheRead: 0.2 }),
  gpt("gpt-6.1-terra", { input: 1, output: 5, cacheRead: 0.05 }),
  gpt("gpt-6.2-sol", { input: 2, output: 10, cacheRead: 0.1 }),
  gpt("gpt-6.2-astra", { input: 8, output: 40, cacheRead: 0.4 }),
  gpt("gpt-6.3-astra", { input: 8, output: 40, cacheRead: 0.4 }),
];
