import { once } from "node:events";
import { pino } from "pino";
import { systemClock as clock } from "../clock.ts";
import { UserError } from "../errors.ts";
import { keepHeapSmall } from "../legion.ts";
import { startServer } from "../web/setup/server.ts";
import { EXIT, interruption } from "./exit.ts";
import { operatorEnv, ownSource } from "./operator.ts";
import type { Output } from "./output.ts";
import { sayLink } from "./setup.ts";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];

export async function serve(output: Output): Promise<number> {
  keepHeapSmall();
  const stopped = once(interruption(), "abort");
  const env = operatorEnv();
  const level = env.LOG_LEVEL ?? "info";
  if (!LOG_LEVELS.includes(level)) throw new UserError(`LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`);
  const log = pino({ level }, output.stream);

  const server = await startServer({ env: process.env, guessSource: ownSource, clock, log });
  if (server.setupUrl) {
    output.say(server.app ? "\nSet-up is not finished." : "\nLegion has no GitHub App yet.");
    sayLink(output, server.setupUrl, env);
  }
  output.result({ app_url: server.url, setup_url: server.setupUrl });
  try {
    await Promise.race([stopped, server.failed]);
    log.info("Legion is stopping");
  } finally {
    await server.stop();
  }
  return EXIT.success;
}
