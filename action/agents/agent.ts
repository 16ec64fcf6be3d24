import type { Environment } from "../environment.ts";
import type { Inputs } from "../inputs.ts";
import type { Log } from "../log.ts";
import type { Agent, Assignment } from "../protocol/assignment.ts";
import type { Failure, Usage } from "../protocol/messages.ts";
import type { Repository } from "../workspace/checkout.ts";

export type ToolKind = "shell" | "edit" | "read" | "plan" | "other";

/** What an agent does, in the same words whichever program it is. A `result` or an `error` ends the turn. */
export type AgentEvent =
  | { type: "text"; text: string }
  /** `paths` are relative to the workspace when they lie inside it. */
  | { type: "tool"; id: string; name: string; kind: ToolKind; input: unknown; command?: string; paths?: string[] }
  /** A long `output` is cut to its head and tail. */
  | { type: "tool-result"; id: string; ok: boolean; output: string }
  /** One model request, not a total. `contextTokens` is that request's whole input; `estimated` names a model with no known price. */
  | { type: "usage"; usage: Usage; contextTokens?: number; contextLimit?: number; estimated?: string }
  | { type: "result"; value: unknown }
  | { type: "error"; kind: Failure["kind"]; message: string; retryAfterSeconds?: number };

/** An MCP server that speaks on its standard input and output. */
export interface McpServer {
  name: string;
  command: string;
  args: string[];
  env?: Record<string, string>;
}

export interface Turn {
  /** Its `role` is whom the agent plays in this turn. */
  assignment: Assignment;
  /** The whole prompt on a first turn, and the next message on later ones. */
  prompt: string;
  abilities: { shell: boolean; edit: boolean };
  /** Folders outside the workspace that the agent may read. */
  readable: string[];
  /** The change under review, which a `command` agent is told of as `diff_file`. */
  diffFile?: string;
  /** What else a `command` agent finds in its assignment. */
  fields?: Record<string, unknown>;
  servers: McpServer[];
  workspace: string;
  env: Environment;
  /** Awaited before each model request, after the previous one's usage event was consumed. Rejects to stop the turn. */
  permit(): Promise<void>;
  signal: AbortSignal;
}

/** One conversation, which each turn continues. It has a throw-away home, and sets HOME itself. */
export interface AgentSession {
  /** The sentence of the prompt that says where the result goes. */
  handBack: string;
  /** When false, each turn needs the whole prompt, and there are no tool events. */
  converses: boolean;
  /** Throws what `permit` rejected with, or the signal's reason. Its processes end when it does. */
  turn(turn: Turn): AsyncIterable<AgentEvent>;
  /** Gives the running turn a message. False if this CLI cannot take it before its next turn. */
  steer(text: string): boolean;
  /** For a CLI that reports a tool call only once it has ended. */
  runsUnreportedTool?(): boolean;
  /** Compressed, or undefined if there is nothing to keep. Works after an aborted turn too. */
  save(): Promise<Buffer | undefined>;
  /** Call it before the first turn. False if it could not be restored; the session is then fresh. */
  restore(saved: Buffer): Promise<boolean>;
  close(): Promise<void>;
}

export interface AgentContext {
  agent: Agent;
  /** Whose model the agent's exploring sub-agents use, if the same provider serves it. */
  explorer?: Agent;
  prices: Assignment["prices"];
  inputs: Inputs;
  repository: Repository;
  /** This session's own, outside the workspace. */
  folder: string;
  log: Log;
  signal: AbortSignal;
}

/** Gets an agent ready. It is called before set-up, so that a missing key or program is found at once. */
export type Adapter = (context: AgentContext) => Promise<AgentSession>;
