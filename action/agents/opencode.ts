import { rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { parseJson, RunFailure } from "../failure.ts";
import { type ProcessEvent, runProcess } from "../process.ts";
import type { Usage } from "../protocol/messages.ts";
import { PROVIDER_KEYS } from "../protocol/providers.ts";
import type { Repository } from "../workspace/checkout.ts";
import { fields } from "../workspace/git.ts";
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

export const CLI: PinnedCli = { package: "@opencode/cli", version: "2.2.5", program: "opencode" };

export const prepare: Adapter = async (context) => {
  const { name, model, base_url } = context.agent;
  if (!model) throw new RunFailure("setup", `The agent ${name} has no \`model\`. Add one in .github/legion.yml.`);
  const credentials = credentialsFor(context);
  const command = await findOrInstall(CLI, context);

  const keyName = PROVIDER_KEYS[credentials.provider];
  const options = { apiKey: `{env:${keyName}}` };
  // OpenCode refuses a model that is newer than its catalogue, unless the config declares it.
  const provider = base_url
    ? { npm: "@ai-sdk/openai-compatible", options: { ...options, baseURL: base_url }, models: { [model]: {} } }
    : { options, models: { [model.slice(model.indexOf("/") + 1)]: {} } };
  const args = ["run", "--standalone", "--format=json", "--title=Legion", "--auto"];
  args.push(`--model=${base_url ? `gateway/${model}` : model}`);

  return {
    handBack: HAND_BACK_IN_MESSAGE,
    async *turn(turn) {
      const { assignment, workspace, prompt, signal } = turn;
      if (assignment.role === "reviewer") await disarmInstructions(context.repository);
      const config = {
        provider: { [credentials.provider]: provider },
        permission: permissionsFor(turn),
        // Language servers and formatters load the project's plugins, and snapshots run git with its config.
        lsp: false,
        formatter: false,
        snapshot: false,
        // No permission rule withdraws this tool.
        plugins: ["-opencode.tool.skill"],
      };
      const env = {
        ...turn.env,
        [keyName]: credentials.key,
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
      };
      yield* translate(runProcess({ command, args, cwd: workspace, env, stdin: prompt, signal }), credentials);
    },
  };
};

/** Reading a file makes OpenCode obey the AGENTS.md of its folder, and no setting stops that. */
async function disarmInstructions({ inWorkspace, workspace }: Repository): Promise<void> {
  for (const path of fields(await inWorkspace(["ls-files", "-z", "--", ":(icase)*/AGENTS.md"]))) {
    await rename(join(workspace, path), join(workspace, `${path}.quoted`));
  }
}

/** The last rule that matches decides, so a tool that is not named here is not offered. */
function permissionsFor({ assignment, diffFile }: Turn): Record<string, unknown> {
  const { shell, edit } = abilitiesOf(assignment);
  const allowed = ["read", "glob", "grep", ...(shell ? ["bash", "external_directory"] : []), ...(edit ? ["edit"] : [])];
  return {
    "*": "deny",
    ...(diffFile && { external_directory: { [join(dirname(diffFile), "*")]: "allow" } }),
    ...Object.fromEntries(allowed.map((permission) => [permission, "allow"])),
  };
}

const count = z.int().min(0).catch(0);
const Tokens = z.object({
  input: count,
  output: count,
  reasoning: count,
  cache: z.object({ read: count, write: count }),
});

const Line = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step_start") }),
  z.object({ type: z.literal("text"), part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal("tool_use"),
    part: z.object({ tool: z.string(), state: z.object({ input: z.unknown().optional() }) }),
  }),
  z.object({
    type: z.literal("step_finish"),
    part: z.object({ reason: z.string(), cost: z.number(), tokens: Tokens }),
  }),
  z.object({ type: z.literal("error"), error: z.object({ type: z.string(), message: z.string() }) }),
]);

async function* translate(output: AsyncIterable<ProcessEvent>, credentials: Credentials): AsyncIterable<AgentEvent> {
  let totals: Usage = { cost_usd: 0, input_tokens: 0, output_tokens: 0 };
  let lastMessage = "";
  let stopped = false;
  for await (const event of output) {
    if (event.type === "exit") {
      if (event.ok && stopped) yield resultIn(lastMessage);
      else yield { type: "error", kind: "agent", message: `OpenCode ${event.how} before it gave a result.` };
      return;
    }
    const json = event.type === "stdout" ? parseJson(event.line) : undefined;
    if (json === undefined) yield { type: "text", text: event.line };
    const line = Line.safeParse(json).data;

    if (line?.type === "step_start") {
      lastMessage = "";
      stopped = false;
    } else if (line?.type === "text") {
      lastMessage += `${line.part.text}\n`;
      yield { type: "text", text: line.part.text };
    } else if (line?.type === "tool_use") {
      yield { type: "tool", name: line.part.tool, input: line.part.state.input };
    } else if (line?.type === "step_finish") {
      const { reason, cost, tokens } = line.part;
      stopped = reason === "stop";
      totals = {
        cost_usd: totals.cost_usd + cost,
        input_tokens: totals.input_tokens + tokens.input + tokens.cache.read + tokens.cache.write,
        output_tokens: totals.output_tokens + tokens.output + tokens.reasoning,
      };
      yield { type: "usage", totals };
    } else if (line?.type === "error") {
      // Google answers a wrong key with 400, not 401.
      const refused = line.error.type === "provider.auth" || /API key not valid/.test(line.error.message);
      if (refused) yield keyRefused(credentials);
      else yield { type: "error", kind: "agent", message: `OpenCode failed: ${line.error.message}` };
    }
  }
}
