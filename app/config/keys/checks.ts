import { z } from "zod";
import { Text } from "./common.ts";

const CheckName = Text.regex(/^[^,(]*(\(.*)?$/, "has a comma. Write several checks as a list: [ruff, pytest]");

export const CHECK_KEYS = {
  checks: z
    .strictObject({
      required: z.array(CheckName).min(1).default(["ruff", "pyright", "pytest"]),
      start_minutes: z.number().positive().default(15),
      timeout_minutes: z.number().positive().default(120),
    })
    .prefault({}),
  merge: z.strictObject({ method: z.enum(["squash", "merge", "rebase"]).optional() }).prefault({}),
};
