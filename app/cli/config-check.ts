import { existsSync } from "node:fs";
import { CONFIG_PATHS, parseConfig } from "../config/schema.ts";
import { messageOf } from "../errors.ts";
import { FEATURES } from "../features.ts";
import { listErrors, readConfigFile, USUAL_CONFIG } from "./config-file.ts";
import { EXIT } from "./exit.ts";
import type { Output } from "./output.ts";

export async function checkConfig(given: string | undefined, output: Output): Promise<number> {
  const path = given ?? CONFIG_PATHS.find((candidate) => existsSync(candidate));
  const { name, text } = await (path === undefined ? absent() : readConfigFile(path)).catch((error: unknown) => {
    output.result({ ok: false, config: null, errors: [{ line: 1, message: messageOf(error) }] });
    throw error;
  });

  const parsed = parseConfig(text, FEATURES);
  if (!parsed.ok) {
    output.say(listErrors(name, parsed.errors));
    output.result({ ok: false, config: null, errors: parsed.errors.map(({ line, message }) => ({ line, message })) });
    return EXIT.failure;
  }
  output.say(path === undefined ? `There is no ${name} here, so Legion's defaults apply.` : `${name} is valid.`);
  output.result({ ok: true, config: parsed.config, errors: [] });
  return EXIT.success;
}

async function absent() {
  return { name: USUAL_CONFIG, text: "" };
}
