import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openAgent } from "../support/agent-session.ts";
import { fails, handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";

beforeAll(() => void vi.stubEnv("PATH", pathWithAgents()));
afterAll(() => void vi.unstubAllEnvs());

const MODELS = { claude: "sonnet", codex: "gpt-5.5", opencode: "openai/gpt-5.5", gemini: "gemini-3.1-pro-preview" };
const DONE = handsBack({ summary: "Done." });

/** Takes one turn, which must end well, with the task still in the conversation. */
async function finishes(cli, turns, model = MODELS[cli]) {
  const { url, requests } = await startMockModel([...turns, DONE], { inOrder: true });
  const { take, workspace } = await openAgent({ agent: { name: cli, cli, model }, providersAt: url });
  const events = await take("Greet the customers.");
  expect(events.at(-1), `${cli}: ${JSON.stringify(events)}`).toEqual({ type: "result", value: { summary: "Done." } });
  expect(requests.at(-1).text).toContain("Greet the customers.");
  return { workspace, requests };
}

const half = (answer) => answer.slice(0, answer.length / 2);
const cutOff = { ...DONE, send: (response, answer) => response.write(half(answer), () => response.destroy()) };
const endsEarly = { ...DONE, send: (response, answer) => response.end(half(answer)) };
const hangsUp = { ...DONE, send: (response) => response.destroy() };

function malformedCall(cli, model) {
  const refused = 'data: {"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL","index":0}]}\n\n';
  return {
    ...TOOLS[cli].shell("@"),
    send: (response, answer) => response.end(model.includes("gemini") ? refused : answer.replaceAll("@", '\\"')),
  };
}

describe.each([...Object.entries(MODELS), ["opencode", `google/${MODELS.gemini}`]])("%s with %s", (cli, model) => {
  const works = TOOLS[cli].shell("true");

  test("goes on after cut connections", () => finishes(cli, [hangsUp, cutOff, works, endsEarly, cutOff], model));

  test("goes on after malformed tool calls", () =>
    finishes(cli, [works, ...Array(4).fill(malformedCall(cli, model))], model));
});

test("answers that are always cut off end the run as the provider's fault", async () => {
  const { url } = await startMockModel([cutOff], { inOrder: true });
  const { take } = await openAgent({
    agent: { name: "gemini", cli: "gemini", model: MODELS.gemini },
    providersAt: url,
  });
  expect((await take("Greet.")).at(-1)).toMatchObject({ type: "error", kind: "rate-limit" });
}, 200_000);

// One test, so that all the waiting is done at once.
test("every CLI outlasts a command and an outage of over two minutes", { timeout: 300_000 }, async () => {
  const slowCommand = async (cli) => {
    const command = TOOLS[cli].shell("node -e 'setTimeout(() => {}, 125_000)' && touch passed");
    // Codex leaves a slow command running, and its model comes back to it.
    const waits = {
      ...TOOLS[cli].shell("true"),
      send: (response, answer) => setTimeout(() => response.end(answer), 125_000),
    };
    const { workspace } = await finishes(cli, cli === "codex" ? [command, waits] : [command]);
    expect(existsSync(join(workspace, "passed")), cli).toBe(true);
  };
  const outage = [fails(529, "Overloaded"), fails(429, "Check quota.", { "retry-after": "200" }), fails(503, "Down")];
  await Promise.all(Object.keys(MODELS).flatMap((cli) => [slowCommand(cli), finishes(cli, outage)]));
});
