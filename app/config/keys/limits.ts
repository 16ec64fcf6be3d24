import { z } from "zod";

export const LIMIT_KEYS = {
  limits: z
    .strictObject({
      workers: z.int().min(1).max(500).default(10),
      run_minutes: z.number().positive().max(340).default(60),
      max_dollars_per_hour: z.number().positive().default(20),
      max_dollars_per_issue: z.number().positive().default(25),
      worker_idle_retire_seconds: z.number().min(0).default(600),
    })
    .prefault({}),
};
