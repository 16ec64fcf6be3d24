import { z } from "zod";
import { Expression } from "../../pipeline/routes/expression.ts";
import { Text } from "./common.ts";

const PipelineEntry = z.union([Text, z.record(z.string(), z.unknown())]);
export type PipelineEntry = z.infer<typeof PipelineEntry>;

export const Pipeline = z.array(PipelineEntry).min(1);

export const ROUTING_KEYS = {
  routes: z.record(Text.regex(/^[\w-]+$/, "must be one word"), Pipeline).default({}),
  capabilities: z.array(Text).default(["testing-e2e"]),
  runner: Text.default("ubuntu-latest"),
  runners: z
    .array(
      z.strictObject({
        label: Text,
        if: Expression.default("true"),
        fallback: z.boolean().default(false),
        wait_minutes: z.number().positive().max(30).default(5),
      }),
    )
    .default([]),
  graph: z
    .strictObject({
      max_tasks: z.int().min(0).max(500).default(50),
      max_depth: z.int().min(0).max(4).default(2),
      max_files_per_task: z.int().min(1).default(25),
      rescope: z.boolean().default(true),
    })
    .prefault({}),
};
