import { dirname } from "node:path";
import { z } from "zod";
import { parseJson } from "../failure.ts";
import { type ProcessEvent, runProcess } from "../process.ts";
import type { Usage } from "../protocol/messages.ts";
import type { Adapter, AgentEvent, Turn } from "./agent.ts";
import { findOrInstall, type PinnedCli } from "./install.ts";
import {
  abilitiesOf,
  type Credentials,
  credentialsFor,
  HAND_BACK_IN_MESSAGE,
  keyRefused,
  resultIn,
} from "./model-cli.ts";

export const CLI: PinnedCli = { package: "@anthropic-ai/claude-code", version: "2.1.358", program: "claude" };

export const prepare: Adapter = async (context) => {
  const { model, base_url } = context.agent;
  const credentials = credentialsFor(context);
  const command = await findOrInstall(CLI, context);
  const settings = {
    ANTHROPIC_API_KEY: credentials.key,
    // Claude Code adds /v1 itself, where other clients expect it in the URL.
    ...(base_url && { ANTHROPIC_BASE_URL: base_url.replace(/\/v1\/?$/, "") }),
    // Otherwise an `@path` in an issue's text attaches that file, wherever it is on the runner.
    CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  return {
    handBack: HAND_BACK_IN_MESSAGE,
    turn(turn) {
      const { workspace, prompt, signal } = turn;
      const args = [...argumentsFor(turn), ...(model ? [`--model=${model}`] : [])];
      const env = { ...turn.env, ...settings };
      return translate(runProcess({ command, args, cwd: workspace, env, stdin: prompt, signal }), credentials);
    },
  };
};

function argumentsFor({ assignment, diffFile }: Turn): string[] {
  const { shell, edit } = abilitiesOf(assignment);
  // Reading needs no approval inside the working folders, and gets none outside them.
  const approved = [...(shell ? ["Bash"] : []), ...(edit ? ["Edit", "Write"] : [])];
  return [
    "--print",
    "--verbose",
    "--output-format=stream-json",
    "--permission-mode=dontAsk",
    // These two keep out the repository's hooks, settings, skills and MCP servers.
    "--setting-sources=user",
    "--strict-mcp-config",
    `--tools=${["Read", "Glob", "Grep", ...approved].join(",")}`,
    ...(approved.length ? [`--allowedTools=${approved.join(",")}`] : []),
    ...(diffFile ? [`--add-dir=${dirname(diffFile)}`] : []),
  ];
}

const count = z.int().min(0).catch(0);
const Tokens = z
  .object({
    input_tokens: count,
    output_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
  })
  .transform((used) => ({
    input_tokens: used.input_tokens + used.cache_read_input_tokens + used.cache_creation_input_tokens,
    output_tokens: used.output_tokens,
  }));

const Block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.unknown().optional(),
});

const Line = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.literal("api_retry"), error_status: z.number().nullish() }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({ id: z.string(), content: z.array(Block), usage: Tokens.optional() }),
  }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    api_error_status: z.number().nullish(),
    result: z.string().nullish(),
    errors: z.array(z.string()).nullish(),
    total_cost_usd: z.number().min(0),
    usage: Tokens,
  }),
]);

async function* translate(output: AsyncIterable<ProcessEvent>, credentials: Credentials): AsyncIterable<AgentEvent> {
  // A message is repeated, with its usage, for each of its blocks. Dollars come only with the result.
  const tokensByMessage = new Map<string, z.infer<typeof Tokens>>();
  for await (const event of output) {
    if (event.type === "exit") {
      yield { type: "error", kind: "agent", message: `Claude Code ${event.how} before it gave a result.` };
      return;
    }
    const json = event.type === "stdout" ? parseJson(event.line) : undefined;
    if (json === undefined) yield { type: "text", text: event.line };
    const line = Line.safeParse(json).data;

    if (line?.type === "system") {
      // Left alone, it would try a wrong key for three minutes.
      if (line.error_status === 401) yield keyRefused(credentials);
      else yield { type: "text", text: `A model request failed (${line.error_status ?? "no answer"}). Trying again.` };
    } else if (line?.type === "assistant") {
      for (const { type, text, name, input } of line.message.content) {
        if (type === "text" && text) yield { type: "text", text };
        if (type === "tool_use" && name) yield { type: "tool", name, input };
      }
      if (line.message.usage) tokensByMessage.set(line.message.id, line.message.usage);
      yield { type: "usage", totals: sum(tokensByMessage.values()) };
    } else if (line?.type === "result") {
      yield { type: "usage", totals: { ...line.usage, cost_usd: line.total_cost_usd } };
      const said = line.result ?? line.errors?.join("\n") ?? "";
      if (!line.is_error) yield resultIn(said);
      else if (line.api_error_status === 401) yield keyRefused(credentials);
      else yield { type: "error", kind: "agent", message: `Claude Code failed: ${said}` };
    }
  }
}

function sum(messages: Iterable<z.infer<typeof Tokens>>): Usage {
  const totals = { cost_usd: 0, input_tokens: 0, output_tokens: 0 };
  for (const { input_tokens, output_tokens } of messages) {
    totals.input_tokens += input_tokens;
    totals.output_tokens += output_tokens;
  }
  return totals;
}
