import { z } from "zod";
import { WatchdogSettings } from "../../../action/protocol/watchdog.ts";
import { Folder, Text } from "./common.ts";

const VariableName = z.string().regex(/^[A-Za-z_]\w*$/, "must be letters, digits and underscores");
const Variables = z.record(VariableName, z.union([z.string(), z.number(), z.boolean()]).transform(String));

const Commands = z.array(
  z.union([Text, z.strictObject({ run: Text, paths: z.array(Text).optional(), directory: Folder.optional() })]),
);

export const WORKER_KEYS = {
  setup: Commands.default([]),
  setup_env: Variables.default({}),
  setup_secrets: z.array(VariableName).default([]),
  env: Variables.default({}),
  /** `true` stands for the repository's pre-commit hooks. */
  tidy: z.union([z.boolean(), Commands]).default(true),
  watchdog: WatchdogSettings.prefault({}),
};
