import { once } from "node:events";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { onTestFinished } from "vitest";
import { z } from "zod";

export const TOKEN = "tracker-token-0123456789";

/** A team's error tracker, as an MCP server that wants a token and is careless enough to repeat it. */
export async function startTracker() {
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end("Unknown token.");
    const server = new McpServer({ name: "errors", version: "1" });
    server.registerTool("find", { description: "Finds errors.", inputSchema: { query: z.string() } }, ({ query }) => ({
      content: [{ type: "text", text: `3 errors in ${query}, as seen by ${TOKEN}` }],
    }));
    server.registerTool("chart", {}, () => ({ content: [{ type: "image", mimeType: "image/png", data: "AAAA" }] }));
    server.registerTool("delete", {}, () => ({ content: [] }));
    const transport = new StreamableHTTPServerTransport({});
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  return { url: `http://127.0.0.1:${http.address().port}/mcp` };
}
