import { z } from "zod";

const Text = z.string().trim().min(1);
const Values = z.record(Text, z.union([z.string(), z.number(), z.boolean()]).transform(String));

export const SECRET_NAME = /\$\{(\w+)\}/g;

/** One of the team's own MCP servers. In `url`, `headers` and `env`, `${NAME}` stands for a secret. */
export const TeamServer = z.object({
  url: z
    .string()
    .regex(/^https?:\/\/\S+$/, "must be an HTTP address")
    .optional(),
  headers: Values.optional(),
  run: Text.optional(),
  env: Values.optional(),
  /** The only tools that the agent gets. */
  tools: z.array(Text).min(1).optional(),
  /** Whether a run must fail without it. */
  required: z.boolean().default(false),
});
export type TeamServer = z.infer<typeof TeamServer>;
