import { execFileSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { driver as codex } from "../../action/agents/codex.ts";
import { PROVIDERS } from "../../action/protocol/providers.ts";
import { priceOf } from "../../action/proxy/prices.ts";
import { availableAgents } from "../../app/engine/casting.ts";
import { temporaryFolder } from "../action/harness.ts";
import { openAgent } from "../support/agent-session.ts";
import { overhearCosts } from "../support/cli-costs.ts";
import { handsBack, mostlyCached, startMockModel } from "../support/mock-model.ts";
import { requireProgram } from "../support/tools.ts";

afterEach(() => void vi.unstubAllEnvs());

/** Gemini CLI with no model first asks a small one which to use. */
const ROUTES = {
  content: JSON.stringify({
    complexity_reasoning: "Hard.",
    complexity_score: 90,
    reasoning: "Hard.",
    model_choice: "pro",
  }),
};

test.for([
  ...availableAgents({ agents: {}, providers: {} }, PROVIDERS),
  ...[undefined, "fable"].map((model) => ({ cli: "claude", model })),
  { cli: "codex" },
  ...[undefined, "pro", "flash", "flash-lite"].map((model) => ({ cli: "gemini", model })),
])("$cli with the model $model is charged a list price, and its context is known", async ({ cli, model }) => {
  const overheard = overhearCosts();
  vi.stubEnv("PATH", overheard.path);
  const turns = [...(cli === "gemini" && !model ? [ROUTES] : []), handsBack({ summary: "Done." })];
  const { url, requests } = await startMockModel(turns.map(mostlyCached), { inOrder: true });
  const { take } = await openAgent({ agent: { name: cli, cli, model }, providersAt: url });
  const events = await take("Greet.");
  expect(events.at(-1), JSON.stringify(events)).toMatchObject({ type: "result" });

  const used = events.filter(({ type }) => type === "usage");
  expect(used.map(({ estimated }) => estimated)).toEqual(turns.map(() => undefined));
  for (const { contextLimit } of used) expect(contextLimit).toBeGreaterThanOrEqual(200_000);
  // A faster tier would cost more than the list price.
  expect(requests.at(-1).body.service_tier).toBeUndefined();
  if (cli === "claude" || cli === "opencode") expect(used[0].usage.cost_usd).toBeCloseTo(overheard.dollars(), 6);
  if (cli === "claude") {
    const { modelUsage } = overheard.printed().find(({ type }) => type === "result");
    expect(Object.values(modelUsage)).toMatchObject([{ contextWindow: used[0].contextLimit }]);
  }
});

test("every model that Codex lists has a price, and the context that Codex gives it", () => {
  const env = { PATH: process.env.PATH, HOME: temporaryFolder() };
  const listing = execFileSync(requireProgram("codex"), ["debug", "models", "--bundled"], {
    env,
    stdio: "pipe",
    maxBuffer: 1e8,
  });
  const models = JSON.parse(String(listing)).models.filter(({ visibility }) => visibility === "list");
  const tokens = { input: 1000, output: 100, cacheRead: 0, cacheWrite: 0 };
  expect(models).not.toEqual([]);
  expect(
    models.map(({ slug: model }) => [model, priceOf({ model, tokens, prices: {} }).known, codex.contextLimit(model)]),
  ).toEqual(models.map(({ slug, context_window }) => [slug, true, context_window]));
});
