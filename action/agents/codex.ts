import { join } from "node:path";
import { stringify } from "smol-toml";
import { z } from "zod";
import { Secrets } from "../secrets.ts";
import { fileTools } from "../tools/files.ts";
import { serveTools } from "../tools/server.ts";
import type { Turn } from "./agent.ts";
import { type CliEvent, type Driver, reading, type Setting, TOOL_TIMEOUT_SECONDS } from "./driver.ts";
import { toolCall, toolResult } from "./tool-events.ts";

const Item = z.object({
  id: z.string(),
  type: z.string(),
  status: z.string().optional(),
  text: z.string().optional(),
  message: z.string().optional(),
  command: z.string().optional(),
  aggregated_output: z.string().nullish(),
  changes: z.array(z.object({ path: z.string() })).optional(),
  server: z.string().optional(),
  tool: z.string().optional(),
  arguments: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
});
type Item = z.infer<typeof Item>;

const Line = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.enum(["item.started", "item.updated", "item.completed"]), item: Item }),
  z.object({ type: z.literal("turn.completed") }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

/** Codex reads files only through its shell, so a turn that may run nothing gets this server in its place. */
const FILES = "files";
const HOW_TO_READ =
  `You have no shell. Read the code with the tools read_file, grep_search and glob of the MCP server \`${FILES}\`. ` +
  "If they are not listed, find them with your tool search first.";

async function withFileTools({ context }: Setting, turn: Turn): Promise<Turn> {
  const tools = fileTools(context.repository, turn.readable);
  // As with any CLI's own tools, the files are shown as they are.
  const server = await serveTools({ tools, secrets: new Secrets(), signal: turn.signal });
  return { ...turn, servers: [...turn.servers, { ...server, name: FILES }] };
}

function callIn({ id, command, changes, server, tool, arguments: input }: Item): CliEvent | undefined {
  // Codex reports the shell that it wrapped the command in.
  if (command) return toolCall(id, "shell", { command: command.replace(/^\S*sh -l?c (['"]?)(.*)\1$/s, "$2") });
  if (changes) return toolCall(id, "apply_patch", { paths: changes.map(({ path }) => path) });
  return tool ? toolCall(id, server && server !== FILES ? `mcp__${server}__${tool}` : tool, input) : undefined;
}

function reader() {
  const announced = new Set<string>();
  let lastMessage = "";
  return reading(Line, (line): CliEvent[] => {
    if (line.type === "thread.started") return [{ type: "session", id: line.thread_id }];
    if (line.type === "turn.completed") return [{ type: "finished", message: lastMessage }];
    if (line.type === "turn.failed") return [{ type: "failed", message: line.error.message }];
    const { item } = line;
    const call = callIn(item);
    if (line.type !== "item.completed") {
      announced.add(item.id);
      return call ? [call] : [];
    }
    if (item.type === "agent_message") lastMessage = item.text ?? "";
    if (item.type === "reasoning") return [];
    if (!call) return [{ type: "text", text: item.text ?? item.message ?? item.type }];
    const output = item.aggregated_output ?? JSON.stringify(item.error ?? item.result ?? "");
    const result = toolResult(item.id, (item.status ?? "completed") === "completed", output);
    return announced.delete(item.id) ? [result] : [call, result];
  });
}

const UNWANTED = [
  ...["plugins", "apps", "hooks", "goals", "image_generation", "browser_use", "computer_use", "tool_suggest"],
  ...["unbounded_connection_retries", "enable_request_compression", "daemon_auto_start", "shell_snapshot"],
];

function configFor({ context, home, proxy, explorer }: Setting, { abilities, servers, workspace }: Turn) {
  const unwanted = abilities.shell ? UNWANTED : [...UNWANTED, "shell_tool", "unified_exec"];
  const sandboxed = abilities.edit ? "workspace-write" : "read-only";
  const tools = { required: true, default_tools_approval_mode: "approve", tool_timeout_sec: TOOL_TIMEOUT_SECONDS };
  const role = { description: "Searches and reads the code.", config_file: join(home, ".codex/explorer.toml") };
  return {
    model: context.agent.model,
    model_reasoning_effort: context.agent.effort,
    model_provider: "legion",
    model_providers: {
      legion: { name: "Legion", base_url: `${proxy.url}/v1`, env_key: "LEGION_MODEL_KEY", wire_api: "responses" },
    },
    sandbox_mode: abilities.shell ? "danger-full-access" : sandboxed,
    approval_policy: "never",
    ...(!abilities.shell && { developer_instructions: HOW_TO_READ }),
    // A login shell would reset the PATH that set-up made.
    allow_login_shell: false,
    web_search: "disabled",
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    project_doc_max_bytes: 0,
    projects: { [workspace]: { trust_level: "untrusted" } },
    skills: { include_instructions: false },
    features: Object.fromEntries(unwanted.map((name) => [name, false])),
    agents: { enabled: abilities.edit, ...(explorer && { explorer: role }) },
    shell_environment_policy: { exclude: ["LEGION_MODEL_KEY"] },
    mcp_servers: Object.fromEntries(servers.map(({ name, ...server }) => [name, { ...server, ...tools }])),
  };
}

export const driver: Driver = {
  title: "Codex",
  cli: { package: "@openai/codex", version: "0.177.3", program: "codex" },
  reader,
  contextLimit: (model) => (/gpt-6\.\d+-(sol|terra)/.test(model) ? 500_000 : 272_000),
  transcripts: { folder: ".codex/sessions", pattern: /^[\d/]+\/rollout-[\w-]+\.jsonl$/ },

  async invoke(setting, given, id) {
    const turn = given.abilities.shell ? given : await withFileTools(setting, given);
    return {
      args: [
        ...["exec", "--json", "--strict-config", "--ignore-rules", "--skip-git-repo-check", "--cd", turn.workspace],
        ...(id ? ["resume", id, "-"] : ["-"]),
      ],
      files: {
        ".codex/config.toml": stringify(configFor(setting, turn)),
        ".codex/explorer.toml": stringify({ model: setting.explorer }),
        "tmp/.keep": "",
      },
      // Codex makes no helper programs in a home that lies inside TMPDIR.
      env: { LEGION_MODEL_KEY: setting.proxy.dummyKey, TMPDIR: join(setting.home, "tmp") },
      // A `$name` in an issue's text would load the skill of that name.
      hideAtStart: [".agents", ".codex"],
    };
  },
};
