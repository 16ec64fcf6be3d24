import { z } from "zod";
import { ROLES } from "./results.ts";

const Sha = z.string().regex(/^[0-9a-f]{40}$/);

export const Agent = z.object({
  name: z.string(),
  cli: z.enum(["claude", "opencode", "command"]),
  family: z.string(),
  model: z.string().optional(),
  run: z.string().optional(),
  base_url: z.string().optional(),
});
export type Agent = z.infer<typeof Agent>;

/** One run's work, as the App hands it to a job. */
export const Assignment = z.object({
  run: z.string(),
  step: z.string(),
  role: z.enum(ROLES),
  agent: Agent,
  /** Untrusted, as are `handoffs` and `feedback`. */
  issue: z.object({ key: z.string(), title: z.string(), body: z.string(), url: z.string() }),
  /** Earlier results by name, such as `requirements` and `plan`. */
  handoffs: z.record(z.string(), z.unknown()),
  /** Why the work came back. Empty on a first try. */
  feedback: z.array(z.string()),
  /** What a reviewer concentrates on. */
  focus: z.string().optional(),
  checkout: z.object({
    /** What the workspace holds. */
    sha: Sha,
    /** The tip of the default branch: the only source of skills, instructions and agent programs, and the diff's base. */
    trusted: Sha,
  }),
  /** Whether the workspace's changes are handed back. */
  writes: z.boolean(),
  /** Absent when the run must execute none of the repository's code. */
  setup: z
    .object({ commands: z.array(z.string()), env: z.record(z.string(), z.string()), secrets: z.array(z.string()) })
    .optional(),
  /** Seen by both `setup` and the agent. */
  env: z.record(z.string(), z.string()),
  timeout_minutes: z.number(),
});
export type Assignment = z.infer<typeof Assignment>;
