import { once } from "node:events";
import { type Logger, pino } from "pino";
import { systemClock as clock } from "../clock.ts";
import { UserError } from "../errors.ts";
import { keepHeapSmall, startLegion } from "../legion.ts";
import { readSettings } from "../read-settings.ts";
import { type Env, hasCredentials } from "../web/setup/saved.ts";
import { EXIT, interruption } from "./exit.ts";
import { operatorEnv, ownSource } from "./operator.ts";
import type { Output } from "./output.ts";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];

interface Running {
  failed?: Promise<never>;
  stop(): Promise<void>;
}

export async function serve(output: Output): Promise<number> {
  keepHeapSmall();
  const stopped = once(interruption(), "abort");
  const env = operatorEnv();
  const level = env.LOG_LEVEL ?? "info";
  if (!LOG_LEVELS.includes(level)) throw new UserError(`LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`);
  const log = pino({ level }, output.stream);

  const running = await (hasCredentials(env) ? serveApp(env, log, output) : serveSetup(log, output));
  try {
    await Promise.race([stopped, running.failed ?? stopped]);
    log.info("Legion is stopping");
  } finally {
    await running.stop();
  }
  return EXIT.success;
}

async function serveApp(env: Env, log: Logger, output: Output): Promise<Running> {
  const settings = readSettings(env);
  const legion = await startLegion({ settings, clock, log });
  log.info({ url: legion.url }, "Legion is ready");
  if (!settings.source) log.info("LEGION_SOURCE is not set, so new repositories get no set-up pull request");
  output.result({ app_url: legion.url });
  return legion;
}

async function serveSetup(log: Logger, output: Output): Promise<Running> {
  const { startSetup } = await import("../web/setup/server.ts");
  const setup = await startSetup({ env: process.env, source: await ownSource(), clock, log });
  output.say("\nLegion has no GitHub App yet. To create one, open this link. It works once.\n");
  output.say("  ", ["cyan", setup.setupUrl], "\n");
  output.say(["dim", "If you have an App, set APP_ID, PRIVATE_KEY_PATH and WEBHOOK_SECRET instead.\n"]);
  output.result({ app_url: setup.url, setup_url: setup.setupUrl });
  return setup;
}
