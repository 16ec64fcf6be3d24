import type { z } from "zod";
import type { Environment } from "../environment.ts";
import type { AgentContext, AgentEvent, Turn } from "./agent.ts";
import type { PinnedCli } from "./install.ts";

/** A question to the oracle or to an earlier role is a whole turn of another agent. */
export const TOOL_TIMEOUT_SECONDS = 3600;

/** For a shell command whose model names no limit: enough for a slow test suite, yet a hung one does not use up the run. */
export const COMMAND_TIMEOUT_SECONDS = 20 * 60;

/** What a driver makes of a line of its CLI's output. Usage and the provider's errors come from the proxy instead. */
export type CliEvent =
  | Extract<AgentEvent, { type: "text" | "tool" | "tool-result" }>
  | { type: "session"; id: string }
  /** A message that was written to the running CLI has joined the conversation. */
  | { type: "heard"; text: string }
  | { type: "finished"; message: string }
  | { type: "failed"; message: string };

export interface Setting {
  context: AgentContext;
  home: string;
  proxy: { url: string; dummyKey: string };
  /** The explorer's model, without its provider's prefix, if this session's upstream serves it. */
  explorer: string | undefined;
}

export interface Invocation {
  args: string[];
  env: Environment;
  /** Config to write first, by path in the home. */
  files?: Record<string, string>;
  /** Paths in the workspace that the CLI would load as it starts, whatever its settings. */
  hideAtStart?: string[];
  /** The same, for paths that it would load at any time. */
  hide?: string[];
}

/** Runs one of the CLI's own subcommands in the session's home. `stdout` names a file for its output. */
export type Subcommand = (options: { args: string[]; env: Environment; stdout?: string }) => Promise<boolean>;

/** All that differs from one model CLI to the next. */
export interface Driver {
  title: string;
  cli: PinnedCli;
  /** `id` is the conversation to continue. */
  invoke(setting: Setting, turn: Turn, id: string | undefined): Invocation | Promise<Invocation>;
  /** Puts a message in the form that the CLI reads on its standard input. */
  encode?(message: string): string;
  /** Whether it goes on reading messages while it works. */
  listens?: boolean;
  /** It prints a tool call only when the call has ended. */
  reportsToolsLate?: boolean;
  /** Its reader is also given each request to the model, as `{ type: "request", body }`. */
  readsRequests?: boolean;
  /** How much of this model's context the CLI uses, if that is less than all of it. */
  contextLimit?(model: string): number;
  /** Makes a reader for one process's lines of JSON. */
  reader(): (json: unknown) => CliEvent[];
  /** The files that hold a conversation: a folder of the home, and the paths within it. */
  transcripts: { folder: string; pattern: RegExp };
  /** For a CLI that keeps conversations in a database: moves one to its transcript file, and back. */
  transfer?: Record<"out" | "in", (setting: Setting, id: string, run: Subcommand) => Promise<boolean>>;
}

/** A reader that passes over the lines that the schema does not know. */
export function reading<T>(schema: z.ZodType<T>, read: (line: T) => CliEvent[]): (json: unknown) => CliEvent[] {
  return (json) => {
    const line = schema.safeParse(json);
    return line.success ? read(line.data) : [];
  };
}
