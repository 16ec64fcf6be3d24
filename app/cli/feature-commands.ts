import type { Command } from "commander";
import { SECOND } from "../clock.ts";
import { parseConfig } from "../config/schema.ts";
import { FEATURES } from "../features.ts";
import type { Terminal } from "../runtime/cli-command.ts";
import { printable } from "../text/characters.ts";
import { listErrors, readConfigFile } from "./config-file.ts";
import { interruption, WrongCall } from "./exit.ts";
import type { Output } from "./output.ts";

const BETWEEN_LOGGED_LINES = 3 * SECOND;

export function addFeatureCommands(program: Command, output: Output): void {
  for (const { name, summary, description, options, run } of FEATURES.flatMap(({ cli = [] }) => cli)) {
    const command = program.command(name).summary(summary).description(description);
    for (const [flags, help] of Object.entries(options)) command.option(flags, help);
    command.action(async (given) => {
      const { terminal, wipe } = terminalOn(output);
      process.exitCode = await run(given, terminal).finally(wipe);
    });
  }
}

function terminalOn(output: Output): { terminal: Terminal; wipe(): void } {
  const { stderr } = process;
  let [standing, loggedAt] = [false, 0];
  const wipe = () => {
    if (standing) stderr.write("\r\x1b[K");
    standing = false;
  };
  const afterWiping =
    <Args extends unknown[]>(write: (...args: Args) => void) =>
    (...args: Args) => {
      wipe();
      write(...args);
    };
  const parse = (name: string, text: string) => {
    const parsed = parseConfig(text, FEATURES);
    if (!parsed.ok) throw new WrongCall(listErrors(name, parsed.errors));
    return parsed.config;
  };
  const terminal: Terminal = {
    json: output.json,
    say: afterWiping(output.say),
    warn: afterWiping(output.warn),
    result: afterWiping(output.result),
    progress: afterWiping((text: string) => {
      standing = stderr.isTTY;
      if (standing) stderr.write(printable(text).slice(0, (stderr.columns || 80) - 1));
      else if (Date.now() - loggedAt >= BETWEEN_LOGGED_LINES) {
        loggedAt = Date.now();
        stderr.write(`${printable(text)}\n`);
      }
    }),
    signal: interruption(),
    wrongCall: (message) => new WrongCall(message),
    parseConfig: parse,
    async readConfig(file) {
      const { name, text } = await readConfigFile(file);
      return { config: parse(name, text), text };
    },
  };
  return { terminal, wipe };
}
