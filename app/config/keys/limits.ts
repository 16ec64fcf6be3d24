import { z } from "zod";
import { Price } from "../../../action/protocol/assignment.ts";
import { Text } from "./common.ts";

export const LIMIT_KEYS = {
  limits: z
    .strictObject({
      workers: z.int().min(1).max(500).default(10),
      run_minutes: z.number().positive().max(340).default(60),
      max_dollars_per_run: z.number().positive().default(10),
      max_dollars_per_hour: z.number().positive().default(20),
      max_dollars_per_issue: z.number().positive().default(25),
      max_dollars_per_day: z.number().positive().default(200),
      max_dollars_per_month: z.number().positive().default(2000),
      dollars_per_runner_minute: z.number().min(0).default(0.008),
      worker_idle_retire_seconds: z.number().min(0).default(600),
    })
    .prefault({}),
  prices: z.record(Text, z.strictObject(Price.shape)).default({}),
  approvals: z
    .strictObject({ allowed: z.array(Text).min(1).optional(), own_requests: z.boolean().default(true) })
    .prefault({}),
};
