import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { systemClock as clock } from "../clock.ts";
import { UserError } from "../errors.ts";
import { readBasics } from "../read-settings.ts";
import { newLink } from "../web/setup/gate.ts";
import { progressFile } from "../web/setup/progress.ts";
import { type Env, hasCredentials } from "../web/setup/saved.ts";
import { forBrowser } from "../web/setup/server.ts";
import { EXIT } from "./exit.ts";
import { operatorEnv } from "./operator.ts";
import type { Output } from "./output.ts";

/** Whoever can write to the data folder is the operator. The running server finds the link there. */
export async function setup(output: Output): Promise<number> {
  const env = operatorEnv();
  const file = progressFile(env);
  if (!hasCredentials(env) && !existsSync(file))
    throw new UserError(
      `Legion has never run with the data folder ${resolve(dirname(file))}. Run this where it runs, or start it with \`legion serve\`.`,
    );
  const { HOST, PORT } = readBasics(env);
  const url = forBrowser(`http://${HOST.includes(":") ? `[${HOST}]` : HOST}:${PORT}`) + newLink(env, clock);
  sayLink(output, url, env);
  output.result({ setup_url: url });
  return EXIT.success;
}

export function sayLink(output: Output, url: string, env: Env): void {
  const { origin, pathname, search } = new URL(url);
  const { LEGION_PUBLIC_URL: address = origin } = readBasics(env);
  output.say("This link opens the set-up page. It works once, within a day, and `legion setup` prints another.\n");
  output.say("  ", ["cyan", url], "\n");
  if (address !== origin) output.say("From another machine:\n\n  ", ["cyan", address + pathname + search], "\n");
}
