import { join } from "node:path";
import { z } from "zod";
import type { Environment } from "../environment.ts";
import {
  type CliEvent,
  COMMAND_TIMEOUT_SECONDS,
  type Driver,
  reading,
  type Setting,
  TOOL_TIMEOUT_SECONDS,
} from "./driver.ts";
import { toolCall, toolResult } from "./tool-events.ts";

const Text = z.union([
  z.string(),
  z
    .array(z.object({ text: z.string().optional() }))
    .transform((blocks) => blocks.map(({ text }) => text ?? "").join("\n")),
]);

const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: Text.catch(""),
    is_error: z.boolean().optional(),
  }),
]);

const Line = z.union([
  z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("user"), isReplay: z.literal(true), message: z.object({ content: Text }) }),
  z.object({ type: z.enum(["assistant", "user"]), message: z.object({ content: z.array(z.unknown()) }) }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    result: z.string().nullish(),
    errors: z.array(z.string()).nullish(),
  }),
]);

const readBlock = reading(Block, (block): CliEvent[] => {
  if (block.type === "text") return [block];
  if (block.type === "tool_use") return [toolCall(block.id, block.name, block.input)];
  return [toolResult(block.tool_use_id, !block.is_error, block.content)];
});

const readLine = reading(Line, (line): CliEvent[] => {
  if (line.type === "system") return [{ type: "session", id: line.session_id }];
  if ("isReplay" in line) return [{ type: "heard", text: line.message.content }];
  if (line.type !== "result") return line.message.content.flatMap(readBlock);
  return [{ type: line.is_error ? "failed" : "finished", message: line.result ?? line.errors?.join("\n") ?? "" }];
});

const READING = ["Read", "Glob", "Grep"];

const EXPLORER = {
  description: "Searches and reads the code, and reports what it found. It changes nothing.",
  prompt: "Find what you are asked for in the code. Answer briefly, with paths and line numbers.",
  tools: READING,
};

/** In a cloud's own mode it sends the paths and bodies of that cloud, and none of the betas that are refused there. */
function accessFor({ context: { agent }, proxy: { url, dummyKey }, explorer }: Setting): Environment {
  const { provider, accounts, model = "" } = agent;
  const direct = { ANTHROPIC_API_KEY: dummyKey, ANTHROPIC_BASE_URL: url };
  if (!provider) return direct;
  // For its own errands it would pick models that the team may not have there.
  const models = {
    ANTHROPIC_DEFAULT_HAIKU_MODEL: explorer ?? model,
    ANTHROPIC_DEFAULT_SONNET_MODEL: model,
    ANTHROPIC_DEFAULT_OPUS_MODEL: model,
  };
  if (provider === "bedrock") {
    const mode = { CLAUDE_CODE_USE_BEDROCK: "1", CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1", ANTHROPIC_AUTH_TOKEN: dummyKey };
    const place = { ANTHROPIC_BEDROCK_BASE_URL: url, AWS_REGION: accounts?.bedrock?.region ?? "" };
    return { ...models, ...mode, ...place, AWS_EC2_METADATA_DISABLED: "true" };
  }
  if (provider === "vertex") {
    const { project = "", region = "" } = accounts?.vertex ?? {};
    const mode = { CLAUDE_CODE_USE_VERTEX: "1", CLAUDE_CODE_SKIP_VERTEX_AUTH: "1", ANTHROPIC_AUTH_TOKEN: dummyKey };
    const place = {
      ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
      ANTHROPIC_VERTEX_PROJECT_ID: project,
      CLOUD_ML_REGION: region,
    };
    return { ...models, ...mode, ...place, METADATA_SERVER_DETECTION: "none" };
  }
  if (provider === "foundry") {
    return {
      ...models,
      CLAUDE_CODE_USE_FOUNDRY: "1",
      ANTHROPIC_FOUNDRY_BASE_URL: url,
      ANTHROPIC_FOUNDRY_API_KEY: dummyKey,
    };
  }
  return { ...models, ...direct, CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: "1" };
}

export const driver: Driver = {
  title: "Claude Code",
  cli: { package: "@anthropic-ai/claude-code", version: "2.1.358", program: "claude" },
  listens: true,
  encode: (content) => `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`,
  reader: () => readLine,
  transcripts: { folder: ".claude/projects", pattern: /^[^/]+\/[\w-]+\.jsonl$/ },

  invoke(setting, { abilities, readable, servers }, id) {
    const { context, home, explorer } = setting;
    const { model, effort } = context.agent;
    // Reading needs no approval inside the working folders, and gets none outside them.
    const tools = [...(abilities.shell ? ["Bash"] : []), ...(abilities.edit ? ["Edit", "Write", "Agent"] : [])];
    const approved = [...tools, ...servers.map(({ name }) => `mcp__${name}`)];
    const mcpServers = Object.fromEntries(servers.map(({ name, ...server }) => [name, server]));
    return {
      args: [
        ...["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"],
        ...["--replay-user-messages", "--permission-mode=dontAsk", "--disable-slash-commands"],
        // These two keep out the repository's hooks, settings, skills, instructions and MCP servers.
        ...["--setting-sources=user", "--strict-mcp-config"],
        `--mcp-config=${join(home, "mcp.json")}`,
        `--tools=${[...READING, ...tools].join(",")}`,
        ...(approved.length ? [`--allowedTools=${approved.join(",")}`] : []),
        ...readable.map((folder) => `--add-dir=${folder}`),
        ...(explorer ? [`--agents=${JSON.stringify({ Explore: { ...EXPLORER, model: explorer } })}`] : []),
        ...(model ? [`--model=${model}`] : []),
        ...(effort ? [`--effort=${effort}`] : []),
        ...(id ? [`--resume=${id}`] : []),
      ],
      files: { "mcp.json": JSON.stringify({ mcpServers }), ".claude/settings.json": '{"disableAllHooks":true}' },
      env: {
        ...accessFor(setting),
        BASH_DEFAULT_TIMEOUT_MS: String(COMMAND_TIMEOUT_SECONDS * 1000),
        BASH_MAX_TIMEOUT_MS: String(TOOL_TIMEOUT_SECONDS * 1000),
        // Otherwise an `@path` in an issue's text attaches that file, wherever it is on the runner.
        CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
        // A sub-agent in the background would still be working when the turn's result comes.
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
        CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_MAX_RETRIES: "3",
        DISABLE_AUTOUPDATER: "1",
        DISABLE_TELEMETRY: "1",
        MCP_TOOL_TIMEOUT: String(TOOL_TIMEOUT_SECONDS * 1000),
      },
    };
  },
};
