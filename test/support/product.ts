import { configSchema, parseConfig as parseWith } from "../../app/config/schema.ts";
import { FEATURES } from "../../app/features.ts";
import { commandsOf } from "../../app/runtime/commands/usage.ts";

// The parts that are built from the list of features, with all of them in it.

export const Config = configSchema(FEATURES);
export const COMMANDS = commandsOf({ features: FEATURES });
export const parseConfig = (text) => parseWith(text, FEATURES);
