import { once } from "node:events";
import { existsSync } from "node:fs";
import { pino } from "pino";
import { systemClock } from "../clock.ts";
import { UserError } from "../errors.ts";
import { startLegion } from "../legion.ts";
import { readSettings } from "../read-settings.ts";
import { EXIT, interruption } from "./exit.ts";
import type { Output } from "./output.ts";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];

export async function serve(output: Output): Promise<number> {
  const stopped = once(interruption(), "abort");
  if (existsSync(".env")) process.loadEnvFile(".env");
  const settings = readSettings(process.env);
  const level = process.env.LOG_LEVEL || "info";
  if (!LOG_LEVELS.includes(level)) throw new UserError(`LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`);
  const log = pino({ level }, output.stream);

  const legion = await startLegion({ settings, clock: systemClock, log });
  log.info({ url: legion.url }, "Legion is ready");
  output.result({ app_url: legion.url });

  await stopped;
  log.info("Legion is stopping");
  await legion.stop();
  return EXIT.success;
}
