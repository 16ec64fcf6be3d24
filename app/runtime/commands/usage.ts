import { closest, distance } from "fastest-levenshtein";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import type { Command } from "../feature.ts";
import type { Services } from "../services.ts";
import { type ParsedCommand, UNREADABLE } from "./parse.ts";

export function commandsOf({ features }: Pick<Services, "features">): Command[] {
  return features.flatMap(({ commands = [] }) => commands);
}

export function commandNamed(services: Services, name: string | undefined): Command | undefined {
  return commandsOf(services).find((command) => command.name === name);
}

function usageOf({ name, needs = [], options = [] }: Command): string {
  return `\`/legion ${[name, ...needs.map((part) => `<${part}>`), ...options.map((part) => `[${part}]`)].join(" ")}\``;
}

export function helpText(commands: Command[]): string {
  return [
    "| Command | What it does |",
    "|---|---|",
    ...commands.map((spec) => `| ${usageOf(spec)} | ${spec.help} |`),
  ].join("\n");
}

/** Words that may follow a command without making it a sentence about that command. */
export const COURTESY = /^(?:[^\p{L}\p{N}?]|please|pls|thanks|thank you|thx|lgtm|looks good|it|this|now)*$/iu;

/** Why a command cannot be taken as it was typed. */
export function mistakeIn({ name, argument, sameLine }: ParsedCommand, commands: Command[]) {
  if (name === UNREADABLE)
    return "Nothing was done: this comment is too long or too tangled to read. Give the command in a comment of its own.";
  const spec = commands.find((known) => known.name === name);
  if (!spec) {
    const nearest = closest(
      name,
      commands.map((known) => known.name),
    );
    const hint = distance(name, nearest) <= 3 ? `Did you mean \`/legion ${nearest}\`?` : "`/legion help` lists them.";
    return `There is no command ${code(clip(name, 40))}. ${hint}`;
  }
  if (!spec.evenBare && argument.split(/\s+/).filter(Boolean).length < (spec.needs?.length ?? 0))
    return `That needs more: ${usageOf(spec)}.`;
  if (!spec.alone) return undefined;
  const plain = sameLine.length < 200 && COURTESY.test(sameLine);
  return plain ? undefined : `Nothing was done: put ${usageOf(spec)} on a line of its own.`;
}

export const NO_TASK = "Legion has no open task here.";
