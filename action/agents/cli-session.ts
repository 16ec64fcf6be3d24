import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { inheritedEnvironment } from "../environment.ts";
import { confine, confinement } from "../process/confine.ts";
import { runProcess, SHELL } from "../process/spawn.ts";
import { upstreamFor } from "../proxy/credentials.ts";
import { priceOf } from "../proxy/prices.ts";
import { startProxy } from "../proxy/proxy.ts";
import type { AgentContext, AgentEvent, AgentSession } from "./agent.ts";
import { CliConversation, type Happening } from "./cli-conversation.ts";
import type { Driver, Subcommand } from "./driver.ts";
import { findOrInstall } from "./install.ts";
import { Mailbox } from "./mailbox.ts";
import { explorerModel, HAND_BACK_IN_MESSAGE } from "./model-cli.ts";
import { packTranscripts, unpackTranscripts } from "./transcripts.ts";

const SUBCOMMAND_MS = 60_000;

/** Puts a model CLI behind its own key proxy, in a home of its own. */
export async function openSession(driver: Driver, context: AgentContext): Promise<AgentSession> {
  const upstream = upstreamFor(context);
  const home = join(context.folder, "home");
  await mkdir(home, { recursive: true });
  const command = await findOrInstall(driver.cli, context);

  const pricing = { prices: context.prices, provider: upstream.provider, keyless: context.agent.keyless };
  const mailbox = new Mailbox<Happening>();
  const proxy = await startProxy({
    upstream,
    admit: (body) => new Promise((answer) => mailbox.put({ type: "request", body, answer })),
    onUsage: (metering) => mailbox.put(usageEvent(driver, { ...metering, ...pricing })),
    onRefusal: (refusal, final) => mailbox.put({ type: "refusal", refusal, final }),
  });
  await confinement()?.admit(Number(new URL(proxy.url).port), context.signal);
  const setting = { context, home, proxy, explorer: explorerModel(context) };
  const conversation = new CliConversation({ driver, setting, command, proxy, mailbox });

  // Not under the run's signal: a run that was stopped still saves its session.
  const subcommand: Subcommand = async ({ args, env, stdout = "/dev/null" }) => {
    const redirected = { command: SHELL, args: ["-c", 'exec "$@" > "$0"', stdout, command, ...args] };
    const launch = await confine(
      { ...redirected, env: { ...inheritedEnvironment(), ...env, HOME: home } },
      context.log,
    );
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), SUBCOMMAND_MS);
    let ok = false;
    for await (const event of runProcess({ ...launch, cwd: home, signal: over.signal })) {
      if (event.type === "exit") ok = event.ok;
    }
    clearTimeout(timer);
    over.abort();
    return ok;
  };

  return {
    handBack: HAND_BACK_IN_MESSAGE,
    converses: true,
    turn: (turn) => conversation.turn(turn),
    steer: (text) => conversation.steer(text),
    // Once the model has answered, a CLI that neither asks it again nor ends is carrying out its tool calls.
    runsUnreportedTool: () => driver.reportsToolsLate === true && conversation.answered && !proxy.busy(),
    async save() {
      const { id } = conversation;
      if (!id || (await driver.transfer?.out(setting, id, subcommand)) === false) return undefined;
      return packTranscripts(driver, home, id);
    },
    async restore(saved) {
      const id = await unpackTranscripts(driver, home, saved).catch(() => undefined);
      if (!id || (await driver.transfer?.in(setting, id, subcommand)) === false) return false;
      conversation.id = id;
      return true;
    },
    close: proxy.close,
  };
}

function usageEvent(driver: Driver, request: Parameters<typeof priceOf>[0]): Extract<AgentEvent, { type: "usage" }> {
  const { model, tokens } = request;
  const { dollars, known, contextLimit } = priceOf(request);
  return {
    type: "usage",
    usage: { cost_usd: dollars, input_tokens: tokens.input, output_tokens: tokens.output },
    contextTokens: tokens.input,
    contextLimit: contextLimit && Math.min(contextLimit, driver.contextLimit?.(model) ?? Infinity),
    estimated: known ? undefined : model,
  };
}
