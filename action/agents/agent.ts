import type { Environment } from "../environment.ts";
import type { Inputs } from "../inputs.ts";
import type { Log } from "../log.ts";
import type { Agent, Assignment } from "../protocol/assignment.ts";
import type { Failure, Usage } from "../protocol/messages.ts";
import type { Repository } from "../workspace/checkout.ts";

/** What an agent does, in the same words whichever program it is. A `result` or an `error` ends the turn. */
export type AgentEvent =
  | { type: "text"; text: string }
  | { type: "tool"; name: string; input: unknown }
  | { type: "usage"; totals: Usage }
  | { type: "result"; value: unknown }
  | { type: "error"; kind: Failure["kind"]; message: string };

export interface Turn {
  assignment: Assignment;
  prompt: string;
  /** The change under review, outside the workspace. */
  diffFile: string | undefined;
  workspace: string;
  env: Environment;
  signal: AbortSignal;
}

export interface AgentSession {
  /** The sentence of the prompt that says where the result goes. */
  handBack: string;
  turn(turn: Turn): AsyncIterable<AgentEvent>;
}

export interface AgentContext {
  agent: Agent;
  inputs: Inputs;
  repository: Repository;
  /** The run's own folder, outside the workspace. */
  folder: string;
  log: Log;
  signal: AbortSignal;
}

/** Gets an agent ready. It is called before set-up, so that a missing key or program is found at once. */
export type Adapter = (context: AgentContext) => Promise<AgentSession>;
