import { z } from "zod";
import { CodebaseSettings } from "../../../action/protocol/codebase.ts";

export const CODEBASE_KEYS = { codebase: z.strictObject(CodebaseSettings.shape).prefault({}) };
