import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { z } from "zod";
import type { McpServer } from "../agents/agent.ts";
import { messageOf } from "../failure.ts";
import { confinement } from "../process/confine.ts";
import type { Secrets } from "../secrets.ts";
import type { Tool } from "./tool.ts";

const ANSWER_CHARACTERS = 60_000;

// Every CLI can start a stdio server, but the tools need the action's state. So the CLI starts this, which only relays.
const RELAY = [
  "const socket = require('node:net').connect(Number(process.env.LEGION_TOOLS_PORT), '127.0.0.1')",
  "socket.write(process.env.LEGION_TOOLS_PASS)",
  "process.stdin.pipe(socket).on('close', () => process.exit()).pipe(process.stdout)",
].join(";");

interface ToolServerOptions {
  tools: Tool[];
  secrets: Secrets;
  /** Closes the server. */
  signal: AbortSignal;
}

/** Serves tools over MCP, as the server `legion`, and says how an agent's CLI reaches them. */
export async function serveTools(options: ToolServerOptions): Promise<McpServer> {
  const { signal } = options;
  signal.throwIfAborted();
  const pass = Buffer.from(randomBytes(16).toString("hex"));
  const listener = createServer({ noDelay: true }, (socket) => {
    const drop = () => socket.destroy();
    signal.addEventListener("abort", drop);
    socket.on("error", drop).on("close", () => signal.removeEventListener("abort", drop));
    socket.on("readable", function admit() {
      const given: Buffer | null = socket.read(pass.length);
      if (!given) return;
      socket.off("readable", admit);
      if (given.length === pass.length && timingSafeEqual(given, pass)) speakMcp(socket, options).catch(drop);
      else drop();
    });
  });
  await once(listener.listen({ port: 0, host: "127.0.0.1", signal }), "listening");
  const address = listener.address();
  if (typeof address !== "object" || !address) throw new Error("Legion's tools found no loopback port to listen on.");
  await confinement()?.admit(address.port, signal);
  const env = { LEGION_TOOLS_PORT: String(address.port), LEGION_TOOLS_PASS: String(pass) };
  return { name: "legion", command: process.execPath, args: ["-e", RELAY], env };
}

async function speakMcp(socket: Socket, { tools, secrets }: ToolServerOptions): Promise<void> {
  const [{ Server }, { StdioServerTransport }, { CallToolRequestSchema, ListToolsRequestSchema }] = await Promise.all([
    import("@modelcontextprotocol/sdk/server/index.js"),
    import("@modelcontextprotocol/sdk/server/stdio.js"),
    import("@modelcontextprotocol/sdk/types.js"),
  ]);
  // The SDK's simpler server cannot pass on another server's JSON schema.
  const server = new Server({ name: "legion", version: "1" }, { capabilities: { tools: {} } });
  const shown = (text: string) => {
    const safe = secrets.redact(text);
    const cut = safe.length > ANSWER_CHARACTERS ? "\n\n[The rest is left out. Ask for less at a time.]" : "";
    return { type: "text" as const, text: safe.slice(0, ANSWER_CHARACTERS) + cut };
  };
  const listed = tools.map(({ name, description, input }) => ({
    name,
    description: secrets.redact(description),
    inputSchema: input instanceof z.ZodObject ? z.toJSONSchema(input, { target: "draft-7", io: "input" }) : input,
  }));
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listed }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    try {
      const tool = tools.find(({ name }) => name === params.name);
      if (!tool) throw new Error(`There is no tool ${params.name}.`);
      const answer = await tool.call(params.arguments ?? {}, signal);
      const { text, images } = typeof answer === "string" ? { text: answer, images: [] } : answer;
      return { isError: false, content: [shown(text), ...images] };
    } catch (error) {
      return { isError: true, content: [shown(messageOf(error))] };
    }
  });
  socket.on("close", () => void server.close());
  await server.connect(new StdioServerTransport(socket, socket));
}
