import { z } from "zod";

/** One of the tools that Legion gives an agent. It runs in the action's process. */
export interface Tool {
  name: string;
  description: string;
  /** A team's server gives a JSON schema, and checks the input itself. */
  input: z.ZodObject | { type: "object" };
  /** What it throws is shown to the agent. `signal` is aborted when the agent stops waiting. */
  call(input: unknown, signal: AbortSignal): Promise<string | { text: string; images: Image[] }>;
}

interface Image {
  type: "image";
  mimeType: string;
  data: string;
}

export function defineTool<Input extends z.ZodObject>(tool: {
  name: string;
  description: string;
  input: Input;
  call(input: z.output<Input>, signal: AbortSignal): Promise<string> | string;
}): Tool {
  return {
    ...tool,
    async call(input, signal) {
      const parsed = tool.input.safeParse(input);
      if (!parsed.success) throw new Error(`Invalid input for ${tool.name}:\n${z.prettifyError(parsed.error)}`);
      return tool.call(parsed.data, signal);
    },
  };
}
