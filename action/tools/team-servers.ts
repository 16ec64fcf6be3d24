import { createHash } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike, Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { CallToolResultSchema, type Tool as Listed } from "@modelcontextprotocol/sdk/types.js";
import { fetch } from "undici";
import { z } from "zod";
import { inheritedEnvironment } from "../environment.ts";
import type { Equip, RunSetting, Section } from "../equipment.ts";
import { messageOf, RunFailure } from "../failure.ts";
import { SHELL } from "../process/spawn.ts";
import { untrusted } from "../prompt/prompt.ts";
import { SECRET_NAME, type TeamServer } from "../protocol/team-servers.ts";
import { dispatcherFor } from "../proxy/dispatcher.ts";
import { parseSetupSecrets } from "../secrets.ts";
import type { Tool } from "./tool.ts";

/** `npx` or `uvx` may have to fetch the server first. */
const CONNECT_MS = 120_000;
const CALL_MS = 10 * 60_000;
/** Providers take 64 characters, and a CLI puts up to 13 before the name. */
const LONGEST_NAME = 51;
/** OpenAI takes 128 tools in all. */
const MOST_TOOLS = 100;

/**
 * The action is the client of the team's MCP servers, and offers their tools as its own. So every CLI has them
 * wherever it has Legion's, and no agent sees a server's address or secrets.
 */
export const equip: Equip = async (setting) => {
  const { assignment, inputs, repository, log, note, signal } = setting;
  const secrets = parseSetupSecrets(inputs.setupSecrets);
  for (const [name, value] of secrets) log.mask(name, value);
  const servers = Object.entries(assignment.mcp_servers ?? {}).map(([name, server]) => ({
    name,
    ...withSecrets(name, server, secrets),
  }));
  // Not the workspace, where the change could put its own program in a server's place.
  const folder = await mkdtemp(join(inputs.temp, "mcp-"));
  signal.addEventListener("abort", () => void rm(folder, { recursive: true, force: true }).catch(() => undefined));
  const cwd = join(folder, "trusted");
  if (servers.some(({ run }) => run)) await repository.exportTrusted(cwd);

  const tools: Tool[] = [];
  const sections: Section[] = [];
  async function add(server: Named): Promise<Tool[]> {
    try {
      return await toolsOf(server, transportTo(server, { ...setting, cwd }), setting);
    } catch (error) {
      signal.throwIfAborted();
      // Secrets are hidden before the cut, which could leave half of one unrecognised.
      const cause = log.line(`The MCP server ${server.name} could not be used: ${messageOf(error)}`).slice(0, 400);
      if (server.required)
        throw new RunFailure("setup", `${cause}\nCheck \`mcp_servers.${server.name}\` and its secrets.`);
      note(`${cause} The ${assignment.role} worked without it.`);
      sections.push([
        `No ${server.name} tools`,
        "That server did not answer. Say what you could not check without it.",
      ]);
      return [];
    }
  }
  return {
    tools,
    sections,
    // After set-up, since a server may need a service that it starts.
    async ready({ env }) {
      tools.push(...(await Promise.all(servers.map(add))).flat());
      if (tools.length <= MOST_TOOLS) return env;
      const remedy = `A model can be given ${MOST_TOOLS}. Name those that it needs under each server's \`tools\`.`;
      throw new RunFailure("setup", `The ${assignment.role}'s MCP servers have ${tools.length} tools. ${remedy}`);
    },
  };
};

type Named = TeamServer & { name: string };

function withSecrets(name: string, server: TeamServer, secrets: Map<string, string>): TeamServer {
  const fill = (text: string) =>
    text.replace(SECRET_NAME, (_, secret) => {
      const value = secrets.get(secret);
      if (value) return value;
      const remedy = `Add a ${secret}=value line there.`;
      throw new RunFailure(
        "setup",
        `The MCP server ${name} needs ${secret}, which the repository's secret SETUP_SECRETS does not hold. ${remedy}`,
      );
    });
  const fillAll = (values: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));
  return { ...server, url: server.url && fill(server.url), headers: fillAll(server.headers), env: fillAll(server.env) };
}

function transportTo({ name, url, headers, run = "", env }: Named, setting: RunSetting & { cwd: string }): Transport {
  const { cwd, log, signal } = setting;
  if (url) {
    const dispatcher = dispatcherFor(url, { headersTimeout: CALL_MS, bodyTimeout: 0 });
    signal.addEventListener("abort", () => void dispatcher.destroy());
    // A redirect would take the headers elsewhere.
    const send = (address: string | URL, init?: object) => fetch(address, { ...init, redirect: "error", dispatcher });
    return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: send as FetchLike });
  }
  const program = { command: SHELL, args: ["-c", run], cwd, env: { ...inheritedEnvironment(), ...env } };
  const transport = new StdioClientTransport({ ...program, stderr: "pipe" });
  if (transport.stderr instanceof Readable) {
    createInterface(transport.stderr).on("line", (line) => log.line(`[${name}] ${line}`));
  }
  return transport;
}

async function toolsOf(server: Named, transport: Transport, { log, signal }: RunSetting): Promise<Tool[]> {
  const client = new Client({ name: "legion", version: "1" });
  signal.addEventListener("abort", () => void client.close().catch(() => undefined));
  const options = { timeout: CONNECT_MS };
  await client.connect(transport, options);
  const listed: Listed[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_TOOLS && (pages === 0 || cursor); pages++) {
    const page = await client.listTools({ cursor }, options);
    listed.push(...page.tools);
    cursor = page.nextCursor;
  }
  const absent = server.tools?.filter((wanted) => !listed.some(({ name }) => name === wanted)) ?? [];
  if (absent.length > 0) throw new Error(`It has no tool ${absent.join(", ")}.`);
  const offered = listed.filter(({ name }) => server.tools?.includes(name) ?? true);
  log.line(`The MCP server ${server.name} gives ${offered.map(({ name }) => name).join(", ") || "no tool"}.`);
  return offered.map(({ name, description = "", inputSchema }) => ({
    name: toolName(server.name, name),
    description,
    input: inputSchema,
    async call(input, signal) {
      const asked = { name, arguments: z.record(z.string(), z.unknown()).parse(input) };
      return answerOf(await client.callTool(asked, undefined, { signal, timeout: CALL_MS }));
    },
  }));
}

/** MCP allows names that providers refuse. One that has to be changed gets a digest, so that two stay two. */
export function toolName(server: string, tool: string): string {
  const whole = `${server}__${tool}`;
  if (whole.length <= LONGEST_NAME && /^[\w-]+$/.test(whole)) return whole;
  const digest = createHash("sha256").update(whole).digest("hex").slice(0, 6);
  return `${whole.replace(/[^\w-]/g, "_").slice(0, LONGEST_NAME - 7)}_${digest}`;
}

function answerOf(result: unknown): Awaited<ReturnType<Tool["call"]>> {
  const { content, structuredContent, isError } = CallToolResultSchema.parse(result);
  const texts = content.flatMap((part) => {
    if (part.type === "text") return [part.text];
    if (part.type === "resource_link") return [`${part.name}: ${part.uri}`];
    if (part.type === "resource" && "text" in part.resource) return [part.resource.text];
    return part.type === "image" ? [] : [`[Left out: ${part.type} that is not text.]`];
  });
  const text = untrusted(texts.join("\n\n") || JSON.stringify(structuredContent ?? {}));
  if (isError) throw new Error(text);
  return { text, images: content.filter((part) => part.type === "image") };
}
