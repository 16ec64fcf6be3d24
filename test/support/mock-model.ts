import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { delimiter, dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { requireProgram } from "./tools.ts";

const usage = { input_tokens: 1000, output_tokens: 100 };

/** A model's turn that calls one tool. Claude Code has `Bash` and `Read`; OpenCode has `shell` and `read`. */
export const callsTool = (name, input) => ({ toolCalls: [{ name, arguments: input }], usage });

/** A model's last turn, which hands back a role's result. */
export const handsBack = (result) => ({ content: `Done.\n\n\`\`\`json\n${JSON.stringify(result)}\n\`\`\``, usage });

export const refusesKey = { error: { message: "invalid key", type: "authentication_error" }, status: 401 };

/** A PATH with the pinned agent CLIs on it, so that the action installs nothing. */
export const pathWithAgents = () =>
  [dirname(requireProgram("claude")), dirname(requireProgram("opencode")), process.env.PATH].join(delimiter);

/**
 * Serves a model on loopback until the test ends. Every conversation gets `turns` in order, so start one for each agent.
 * `url` is an agent's `base_url`; `requests` fills with `{ headers, body, text }`.
 */
export async function startMockModel(turns) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1", logLevel: "silent" });
  mock.addFixturesFromJSON(turns.map((response, turnIndex) => ({ match: { turnIndex }, response })));
  await mock.start();

  // The mock's own journal drops bodies as large as a CLI's.
  const requests = [];
  const recorder = createServer(async (request, response) => {
    const { method, headers } = request;
    const sent = await buffer(request).catch(() => Buffer.alloc(0));
    if (sent.length) requests.push({ headers, body: JSON.parse(String(sent)), text: String(sent) });
    httpRequest(mock.url + request.url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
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
