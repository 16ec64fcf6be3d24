import type { Config } from "../engine/config.ts";

export type Style = "bold" | "dim" | "green" | "red" | "yellow" | "cyan";
/** A piece of a line. Text is made printable before it is styled, so that only Legion can move the cursor. */
export type Span = string | [Style, string];

/** What `legion` lends to a feature's command. */
export interface Terminal {
  json: boolean;
  say(...spans: Span[]): void;
  warn(text: string): void;
  /** A line that the next one replaces. Where no terminal shows it, one is printed every few seconds. */
  progress(text: string): void;
  /** The one line of JSON. Only the first call counts, and only with `--json`. */
  result(value: unknown): void;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** The error to throw for arguments that make no sense. */
  wrongCall(message: string): Error;
  /** Both throw an error that names each fault and its line. */
  readConfig(file: string): Promise<{ config: Config; text: string }>;
  parseConfig(name: string, text: string): Config;
}

/** A subcommand of `legion`. */
export interface CliCommand {
  name: string;
  summary: string;
  description: string;
  /** The help for each option, by its flags: `"--repo <DIR>"`. */
  options: Record<string, string>;
  /** Gives the exit status. */
  run(options: Record<string, string | undefined>, terminal: Terminal): Promise<number>;
}
