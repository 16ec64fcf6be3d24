import type { z } from "zod";

/** One of the tools that Legion gives an agent. It runs in the action's process. */
export interface Tool {
  name: string;
  description: string;
  input: z.ZodObject;
  /** What it throws is shown to the agent. `signal` is aborted when the agent stops waiting. */
  call(input: unknown, signal: AbortSignal): Promise<string>;
}

export function defineTool<Input extends z.ZodObject>(tool: {
  name: string;
  description: string;
  input: Input;
  call(input: z.output<Input>, signal: AbortSignal): Promise<string> | string;
}): Tool {
  return { ...tool, call: async (input, signal) => tool.call(tool.input.parse(input), signal) };
}
