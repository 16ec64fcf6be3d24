import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { delimiter, dirname } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { requireProgram } from "./tools.ts";

const usage = { input_tokens: 1000, output_tokens: 100 };

/** A model's turn that calls one tool, by the name that `TOOLS` gives for the CLI. */
export const callsTool = (name, input) => ({ toolCalls: [{ name, arguments: input }], usage });

/** A model's last turn, which hands back a role's result. */
export const handsBack = (result) => ({ content: `Done.\n\n\`\`\`json\n${JSON.stringify(result)}\n\`\`\``, usage });

/** The same turn, mostly served from the cache, in whichever dialect is spoken. Needs `inOrder`. */
export function mostlyCached(turn) {
  const [fresh, cached, output] = [2000, 60_000, 500];
  const anthropic = { input_tokens: fresh, cache_read_input_tokens: cached, cache_creation_input_tokens: 3000 };
  const openai = { input_tokens: fresh + cached, input_tokens_details: { cached_tokens: cached } };
  const google = { promptTokenCount: fresh + cached, cachedContentTokenCount: cached, candidatesTokenCount: output };
  const send = (response, answer) => {
    const input = answer.includes("message_start") ? anthropic : openai;
    const usage = { ...input, output_tokens: output, total_tokens: fresh + cached + output };
    const swap = (key, value) => (key === "usageMetadata" ? google : key === "usage" && value ? usage : value);
    response.end(answer.replace(/^data: (\{.*)/gm, (_, json) => `data: ${JSON.stringify(JSON.parse(json, swap))}`));
  };
  return { ...turn, send };
}

/** How each CLI's model runs a command, and calls one of Legion's tools. */
export const TOOLS = {
  claude: {
    shell: (command) => callsTool("Bash", { command }),
    legion: (tool, input) => callsTool(`mcp__legion__${tool}`, input),
  },
  codex: {
    shell: (cmd) => callsTool("exec_command", { cmd }),
    legion: (tool, input) => callsTool(`mcp__legion::${tool}`, input),
  },
  opencode: {
    shell: (command) => callsTool("shell", { command }),
    legion: (tool, input) => callsTool(`legion_${tool}`, input),
  },
  gemini: {
    shell: (command) => callsTool("run_shell_command", { command }),
    legion: (tool, input) => callsTool(`mcp_legion_${tool}`, input),
  },
};

export const spentQuota = { error: { message: "You exceeded your quota.", type: "insufficient_quota" }, status: 429 };

/** A turn in which the provider answers with an error of its own. */
export const fails = (status, message, headers = {}) => ({
  content: "Never sent.",
  send: (response) =>
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(JSON.stringify({ error: { message } })),
});

export const rateLimited = fails(429, "Slow down.", { "retry-after": "900" });

export const refusesKey = { error: { message: "invalid key", type: "authentication_error" }, status: 401 };

/** A PATH with the pinned agent CLIs on it, so that the action installs nothing. */
export const pathWithAgents = () =>
  [...new Set(Object.keys(TOOLS).map((cli) => dirname(requireProgram(cli)))), process.env.PATH].join(delimiter);

/**
 * Serves a model on loopback until the test ends. Every conversation gets `turns` in order, so start one for each agent.
 * With `inOrder`, each request gets the next turn, whatever came before it in its conversation.
 * A turn's `send(response, answer)` takes over the sending of the mock's answer, to alter it or to fail.
 * `url` is an agent's `base_url`; `requests` fills with `{ path, headers, body, text }`.
 */
export async function startMockModel(turns, { inOrder = false } = {}) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1", logLevel: "silent" });
  mock.addFixturesFromJSON(turns.map(({ send: _, ...response }, turnIndex) => ({ match: { turnIndex }, response })));
  for (const [index, fixture] of inOrder ? mock.getFixtures().entries() : []) {
    fixture.match = { predicate: () => Math.min(requests.length, turns.length) === index + 1 };
  }
  await mock.start();

  // The mock's own journal drops bodies as large as a CLI's.
  const requests = [];
  const recorder = createServer(async (request, response) => {
    const { method, headers } = request;
    const sent = await buffer(request).catch(() => Buffer.alloc(0));
    if (sent.length) requests.push({ path: request.url, headers, body: JSON.parse(String(sent)), text: String(sent) });
    const send = inOrder && turns[Math.min(requests.length, turns.length) - 1]?.send;
    httpRequest(mock.url + request.url, { method, headers }, async (reply) => {
      const answer = (await text(reply).catch(() => ""))
        // The mock cannot name a tool's namespace, as Codex needs it to.
        .replace(/"name":"(\w+)::/g, '"namespace":"$1","name":"')
        // Google has no such reason, and OpenCode refuses it.
        .replaceAll('"finishReason":"FUNCTION_CALL"', '"finishReason":"STOP"');
      if (send) send(response.setHeader("content-type", reply.headers["content-type"]), answer);
      else response.writeHead(reply.statusCode, reply.headers).end(answer);
    })
      .on("error", () => response.destroy())
      .end(sent);
  });
  await once(recorder.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    recorder.closeAllConnections();
    recorder.close();
    await mock.stop();
  });
  return { url: `http://127.0.0.1:${recorder.address().port}/v1`, requests };
}
