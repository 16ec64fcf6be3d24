import { z } from "zod";
import { Text } from "./common.ts";

const CheckName = Text.regex(/^[^,(]*(\(.*)?$/, "has a comma. Write several checks as a list: [ruff, pytest]");
const AppSlug = Text.regex(/^[\w-]+$/, "must be the name in the app's address, such as github-actions");

const CheckOptions = z
  .strictObject({
    name: Text,
    app: AppSlug.optional(),
    user: Text.optional(),
    paths: z.array(Text).min(1).optional(),
  })
  .refine(({ app, user }) => !(app && user), { path: ["user"], message: "Give `app` or `user`, not both." });

export const CHECK_KEYS = {
  checks: z
    .strictObject({
      required: z.array(z.union([CheckName, CheckOptions])).default(["ruff", "pyright", "pytest"]),
      app: AppSlug.default("github-actions"),
      from_branch_rules: z.boolean().default(true),
      rerun_failed: z.boolean().default(true),
      mend_unlisted: z.boolean().default(true),
      pause_on_base_failure: z.boolean().default(true),
      ready_check: z.boolean().default(true),
      neutral_on_other_pulls: z.boolean().default(true),
      start_minutes: z.number().positive().default(15),
      timeout_minutes: z.number().positive().default(120),
    })
    .prefault({}),
  merge: z
    .strictObject({
      method: z.enum(["squash", "merge", "rebase"]).optional(),
      stop_at_ready: z.boolean().default(false),
      github_queue: z.boolean().optional(),
      updates_per_turn: z.int().min(1).max(20).default(3),
      mediator: z.boolean().default(true),
      mediations: z.int().min(1).max(20).default(3),
      verify_base: z.boolean().default(true),
      receipt: z.boolean().default(true),
    })
    .prefault({}),
};
