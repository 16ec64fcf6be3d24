import { z } from "zod";
import { Text } from "./common.ts";

export const PROOF_KEYS = {
  tdd: z.strictObject({ command: Text.default("pytest") }).prefault({}),
};
