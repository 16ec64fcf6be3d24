import { join } from "node:path";
import { z } from "zod";
import { RunFailure } from "../failure.ts";
import type { Agent } from "../protocol/assignment.ts";
import { type Provider, providerOf } from "../protocol/providers.ts";
import type { Turn } from "./agent.ts";
import {
  type CliEvent,
  COMMAND_TIMEOUT_SECONDS,
  type Driver,
  reading,
  type Setting,
  TOOL_TIMEOUT_SECONDS,
} from "./driver.ts";
import { instructionsToHide } from "./hide.ts";
import { upstreamModel } from "./model-cli.ts";
import { toolCall, toolResult } from "./tool-events.ts";
import { writeFiles } from "./transcripts.ts";

const State = z.object({
  status: z.string(),
  input: z.unknown().optional(),
  output: z.string().catch(""),
  error: z.string().catch(""),
  metadata: z
    .object({ metadata: z.object({ exit: z.number() }) })
    .optional()
    .catch(undefined),
});

const Line = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step_start"), sessionID: z.string() }),
  z.object({ type: z.literal("text"), part: z.object({ text: z.string() }) }),
  z.object({ type: z.literal("tool_use"), part: z.object({ id: z.string(), tool: z.string(), state: State }) }),
  z.object({ type: z.literal("step_finish"), part: z.object({ reason: z.string() }) }),
  z.object({ type: z.literal("error"), error: z.object({ message: z.string() }) }),
]);

function reader() {
  let message = "";
  let calledTools = false;
  return reading(Line, (line): CliEvent[] => {
    if (line.type === "error") return [{ type: "failed", message: line.error.message }];
    if (line.type === "step_start") {
      message = "";
      calledTools = false;
      return [{ type: "session", id: line.sessionID }];
    }
    if (line.type === "text") {
      message += `${line.part.text}\n`;
      return [{ type: "text", text: line.part.text }];
    }
    // Some gateways say `stop` after a tool call too.
    if (line.type === "step_finish")
      return line.part.reason === "stop" && !calledTools ? [{ type: "finished", message }] : [];
    calledTools = true;
    const { id, tool, state } = line.part;
    const ok = state.status === "completed" && !state.metadata?.metadata.exit;
    return [toolCall(id, tool, state.input), toolResult(id, ok, state.output || state.error)];
  });
}

/** The last rule that matches decides, so a tool that is not named here is not offered. */
function permissionsFor({ abilities, readable, servers }: Turn): Record<string, unknown> {
  const allowed = [
    ...["read", "glob", "grep", ...servers.map(({ name }) => `${name}_*`)],
    ...(abilities.shell ? ["bash", "external_directory"] : []),
    ...(abilities.edit ? ["edit", "task"] : []),
  ];
  return {
    "*": "deny",
    external_directory: Object.fromEntries(readable.map((folder) => [join(folder, "*"), "allow"])),
    ...Object.fromEntries(allowed.map((permission) => [permission, "allow"])),
  };
}

const CONNECT_SECONDS = 60;

/**
 * What OpenCode has no setting for. It ends a command after two minutes. And it asks its model without waiting for
 * its MCP servers, whose tools it registers only some time after they have connected.
 */
const PLUGIN = `export default {
  id: "legion",
  async setup({ tool, mcp, session }) {
    await tool.hook("execute.before", (call) => {
      if (call.tool !== "shell" || call.input?.background) return;
      call.input = { timeout: ${COMMAND_TIMEOUT_SECONDS * 1000}, ...call.input };
    });
    const wanted = Object.keys(JSON.parse(process.env.OPENCODE_CONFIG_CONTENT).mcp.servers);
    await session.hook("prompt", async () => {
      for (const deadline = Date.now() + ${CONNECT_SECONDS * 1000}; Date.now() < deadline; ) {
        const [servers, tools] = await Promise.all([mcp.list(), tool.list()]);
        const failed = (name) => servers.data.some((one) => one.name === name && one.status.status === "failed");
        if (wanted.every((name) => failed(name) || tools.some((one) => one.options?.namespace === name))) return;
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
    });
  },
};
`;

/** Which of OpenCode's own providers speaks to each of Legion's. `gateway` is plain Chat Completions. */
const CLIENTS: Record<Provider, string> = {
  anthropic: "anthropic",
  openai: "openai",
  google: "google",
  openrouter: "openrouter",
  azure: "openai",
  gateway: "gateway",
  bedrock: "gateway",
  vertex: "gateway",
  foundry: "gateway",
};

/** Its named variants exist only for the models in its catalogue, so each client is told in its own words. */
function effortFor(client: string, effort: Agent["effort"]): object {
  if (!effort) return {};
  if (client === "anthropic") return { options: { thinking: { type: "adaptive" }, effort } };
  if (client === "openrouter") return { options: { reasoning: { effort } } };
  const thinkingLevel = effort === "xhigh" || effort === "max" ? "high" : effort;
  return { options: client === "google" ? { thinkingConfig: { thinkingLevel } } : { reasoningEffort: effort } };
}

function configFor({ context: { agent }, proxy, explorer }: Setting, turn: Turn) {
  const model = upstreamModel(agent);
  if (!model) throw new RunFailure("setup", `The agent ${agent.name} has no \`model\`. Add one in .github/legion.yml.`);
  const provider = CLIENTS[providerOf(agent) ?? "gateway"];
  const servers = turn.servers.map(({ name, command, args, env }) => [
    name,
    {
      type: "local",
      command: [command, ...args],
      environment: env,
      codemode: false,
      timeout: { execution: TOOL_TIMEOUT_SECONDS * 1000 },
    },
  ]);
  return {
    model: `${provider}/${model}`,
    provider: {
      [provider]: {
        ...(provider === "gateway" && { npm: "@ai-sdk/openai-compatible" }),
        options: {
          apiKey: proxy.dummyKey,
          baseURL: `${proxy.url}/${provider === "google" ? "v1beta" : "v1"}`,
          // A local server may read a long prompt for more than the five minutes after which OpenCode would start over.
          headerTimeout: false,
        },
        // OpenCode refuses a model that is newer than its catalogue, unless the config declares it.
        models: { [explorer ?? model]: {}, [model]: effortFor(provider, agent.effort) },
      },
    },
    ...(explorer && { agent: { explore: { model: `${provider}/${explorer}` } } }),
    permission: permissionsFor(turn),
    mcp: { servers: Object.fromEntries(servers) },
    // Language servers and formatters load the project's plugins, and snapshots run git with its config.
    lsp: false,
    formatter: false,
    snapshot: false,
    // No permission rule withdraws this tool.
    plugins: ["-opencode.tool.skill"],
  };
}

const OFFLINE = {
  OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
};

const EXPORTED = "exported/session.json";

export const driver: Driver = {
  title: "OpenCode",
  cli: { package: "@opencode/cli", version: "2.2.5", program: "opencode" },
  reader,
  reportsToolsLate: true,
  transcripts: { folder: "exported", pattern: /^session\.json$/ },
  transfer: {
    async out({ home }, id, run) {
      await writeFiles(home, { [EXPORTED]: "" });
      return run({ args: ["session", "export", "--standalone", id], env: OFFLINE, stdout: join(home, EXPORTED) });
    },
    in: ({ home, context }, _id, run) =>
      run({
        args: ["session", "import", "--standalone", "--directory", context.repository.workspace, join(home, EXPORTED)],
        env: OFFLINE,
      }),
  },

  async invoke(setting, turn, id) {
    const config = configFor(setting, turn);
    return {
      args: [
        ...["run", "--standalone", "--format=json", "--auto", `--model=${config.model}`],
        id ? `--session=${id}` : "--title=Legion",
      ],
      files: { ".config/opencode/plugins/legion.js": PLUGIN },
      env: { ...OFFLINE, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
      hide: await instructionsToHide(turn, setting.context.repository, "AGENTS.md"),
    };
  },
};
