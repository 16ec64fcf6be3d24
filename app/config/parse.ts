import { readYaml } from "./read-yaml.ts";
import { Config } from "./schema.ts";

export const CONFIG_PATHS = [".github/legion.yml", ".github/legion.yaml"];

export type ParsedConfig = { ok: true; config: Config } | { ok: false; errors: { line: number; message: string }[] };

export function parseConfig(text: string): ParsedConfig {
  const read = readYaml(text, Config);
  return read.ok ? { ok: true, config: read.value } : read;
}
