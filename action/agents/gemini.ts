import { existsSync } from "node:fs";
import { mkdir, readdir, rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { stringify } from "smol-toml";
import { z } from "zod";
import type { Environment } from "../environment.ts";
import type { Agent } from "../protocol/assignment.ts";
import type { Turn } from "./agent.ts";
import { type CliEvent, type Driver, reading, type Setting, TOOL_TIMEOUT_SECONDS } from "./driver.ts";
import { Exits } from "./gemini-exits.ts";
import { instructionsToHide } from "./hide.ts";
import { toolCall, toolResult } from "./tool-events.ts";

const Failed = z.object({ message: z.string() }).optional();

const Line = z.discriminatedUnion("type", [
  z.object({ type: z.literal("request"), body: z.unknown() }),
  z.object({ type: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_id: z.string(), tool_name: z.string(), parameters: z.unknown() }),
  z.object({
    type: z.literal("tool_result"),
    tool_id: z.string(),
    status: z.string(),
    output: z.string().optional(),
    error: Failed,
  }),
  z.object({ type: z.literal("result"), status: z.string(), error: Failed }),
]);

const LONGEST_MESSAGE = 4 * 1024 * 1024;

function reader() {
  let message = "";
  const commands = new Set<string>();
  const exits = new Exits();
  return reading(Line, (line): CliEvent[] => {
    if (line.type === "request") return exits.requested(line.body);
    if (line.type === "init") return [{ type: "session", id: line.session_id }];
    if (line.type === "message") {
      if (message.length < LONGEST_MESSAGE) message += line.content;
      return exits.flush();
    }
    if (line.type === "tool_result") {
      if (commands.delete(line.tool_id) && line.status === "success")
        return exits.printed(line.tool_id, line.output ?? "");
      return [toolResult(line.tool_id, line.status === "success", line.output ?? line.error?.message ?? "")];
    }
    const text = message;
    message = "";
    const said = exits.flush();
    if (text) said.push({ type: "text", text });
    if (line.type === "tool_use" && line.tool_name === "run_shell_command") commands.add(line.tool_id);
    if (line.type === "tool_use") return [...said, toolCall(line.tool_id, line.tool_name, line.parameters)];
    if (line.status === "success") return [...said, { type: "finished", message: text }];
    return [...said, { type: "failed", message: line.error?.message ?? line.status }];
  });
}

/** No setting stops Gemini CLI from attaching the file that an `@path` names, or from running a leading `/command`. */
function encode(message: string): string {
  const escaped = message.replaceAll("@", "\\@").replace(/^\s*\//, "\\/");
  return message.includes("@")
    ? `${escaped}\n\n(Each at sign above has gained a backslash that is not in the original.)`
    : escaped;
}

function policyFor({ abilities, servers }: Turn): string {
  const tools = [
    ...["read_file", "glob", "grep_search", "list_directory", "complete_task"],
    ...(abilities.shell ? ["run_shell_command"] : []),
    ...(abilities.edit
      ? ["replace", "write_file", "write_todos", "invoke_agent", "codebase_investigator", "generalist"]
      : []),
  ];
  const allow = { decision: "allow", priority: 200 };
  const rule = [
    { toolName: "*", decision: "deny", priority: 100 },
    { toolName: tools, allowRedirection: true, ...allow },
    ...servers.map(({ name }) => ({ toolName: "*", mcpName: name, ...allow })),
  ];
  return stringify({ rule });
}

const THINKING_TOKENS = { low: 1024, medium: 8192, high: 24_576 };

/** Gemini 2 takes a number of tokens, and later models a level, of which `high` is the highest. */
function thinkingFor({ model, effort }: Agent) {
  if (!model || !effort) return undefined;
  const level = effort === "xhigh" || effort === "max" ? "high" : effort;
  const thinkingConfig = model.startsWith("gemini-2")
    ? { thinkingBudget: THINKING_TOKENS[level] }
    : { thinkingLevel: level.toUpperCase() };
  return { customOverrides: [{ match: { model }, modelConfig: { generateContentConfig: { thinkingConfig } } }] };
}

function settingsFor({ context: { agent }, explorer }: Setting, { abilities, servers, readable }: Turn) {
  const timeout = TOOL_TIMEOUT_SECONDS * 1000;
  return {
    security: { auth: { selectedType: agent.provider === "vertex" ? "vertex-ai" : "gemini-api-key" } },
    modelConfigs: thinkingFor(agent),
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false, maxAttempts: 3, sessionRetention: { enabled: false } },
    advanced: { ignoreLocalEnv: true, autoConfigureMemory: false },
    context: { includeDirectories: readable },
    skills: { enabled: false },
    hooksConfig: { enabled: false },
    // A healthy test run may be silent for long.
    tools: { shell: { inactivityTimeout: TOOL_TIMEOUT_SECONDS } },
    experimental: { enableAgents: abilities.edit },
    ...(explorer && { agents: { overrides: { codebase_investigator: { modelConfig: { model: explorer } } } } }),
    mcpServers: Object.fromEntries(servers.map(({ name, ...server }) => [name, { ...server, timeout }])),
  };
}

const CHATS = ".gemini/tmp";

/** Conversations are looked for under the workspace's name, which may have changed since they were saved. */
async function gatherChats(home: string, workspace: string): Promise<void> {
  const project =
    basename(workspace)
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "project";
  await mkdir(join(home, CHATS, project), { recursive: true });
  for (const other of await readdir(join(home, CHATS))) {
    const [from, to] = [join(home, CHATS, other, "chats"), join(home, CHATS, project, "chats")];
    if (existsSync(from) && !existsSync(to)) await rename(from, to);
  }
}

export const driver: Driver = {
  title: "Gemini CLI",
  cli: { package: "@google/gemini-cli", version: "0.72.0", program: "gemini" },
  encode,
  reader,
  readsRequests: true,
  transcripts: { folder: CHATS, pattern: /^[\w-]+\/chats\/session-[\w-]+\.jsonl$/ },

  async invoke(setting, turn, id) {
    const { context, home, proxy } = setting;
    const access: Environment =
      context.agent.provider === "vertex"
        ? { GOOGLE_API_KEY: proxy.dummyKey, GOOGLE_VERTEX_BASE_URL: proxy.url, METADATA_SERVER_DETECTION: "none" }
        : { GEMINI_API_KEY: proxy.dummyKey, GOOGLE_GEMINI_BASE_URL: proxy.url };
    if (id) await gatherChats(home, turn.workspace);
    return {
      args: [
        ...[
          "--output-format=stream-json",
          "--skip-trust",
          `--approval-mode=${turn.abilities.shell ? "yolo" : "default"}`,
        ],
        ...(context.agent.model ? [`--model=${context.agent.model}`] : []),
        ...(id ? [`--resume=${id}`] : []),
      ],
      files: {
        ".gemini/settings.json": JSON.stringify(settingsFor(setting, turn)),
        ".gemini/policies/legion.toml": policyFor(turn),
      },
      env: { ...access, GEMINI_CLI_NO_RELAUNCH: "true" },
      hideAtStart: [".gemini", "GEMINI.md"],
      hide: await instructionsToHide(turn, context.repository, "GEMINI.md"),
    };
  },
};
