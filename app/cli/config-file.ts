import { readFile } from "node:fs/promises";
import { z } from "zod";
import { decodeText } from "../../action/protocol/text.ts";
import { readYaml } from "../config/read-yaml.ts";
import { messageOf } from "../errors.ts";
import { WrongCall } from "./exit.ts";

export const USUAL_CONFIG = ".github/legion.yml";

export interface ConfigFile {
  /** As messages name it. */
  name: string;
  text: string;
}

export async function readConfigFile(path: string): Promise<ConfigFile> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new WrongCall(`Cannot read the config ${path} (${messageOf(error)}). Give the path of a YAML file.`);
  });
  return { name: path, text: decodeText(bytes) };
}

/** The keys that a valid config sets itself, with no defaults filled in. */
export function keysSetIn(text: string): Record<string, unknown> {
  const read = readYaml(text, z.record(z.string(), z.unknown()));
  return read.ok ? read.value : {};
}

/** In the form that editors and terminals turn into links. */
export function listErrors(name: string, errors: { line: number; message: string }[]): string {
  return errors.map(({ line, message }) => `${name}:${line}: ${message}`).join("\n");
}
