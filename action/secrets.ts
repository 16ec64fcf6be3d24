import { z } from "zod";
import { parseJson, RunFailure } from "./failure.ts";

/** Anything shorter turns up in honest code by chance, so finding it there proves nothing. */
const DISTINCTIVE_LENGTH = 8;

/** A value, and the forms in which programs commonly pass it on. */
export function spellingsOf(secret: string): string[] {
  const value = secret.trim();
  if (!value) return [];
  const lines = value.split("\n").map((line) => line.trim());
  const derived = [
    encodeURIComponent(Buffer.from(value).toString()),
    JSON.stringify(value).slice(1, -1),
    Buffer.from(value).toString("base64").replace(/=+$/, ""),
    // Output is redacted line by line. A key's armour lines are the same in every key.
    ...lines.filter((line) => line.length >= 16 && !line.startsWith("-----")),
  ];
  return [...new Set([value, ...derived.filter((form) => form.length >= DISTINCTIVE_LENGTH)])];
}

/** Every secret that this job has been given. */
export class Secrets {
  #known: { name: string; text: string }[] = [];

  add(name: string, value: string): void {
    const added = spellingsOf(value).map((text) => ({ name, text }));
    // Longest first, so that a secret which holds another is redacted whole.
    this.#known = [...this.#known, ...added].sort((a, b) => b.text.length - a.text.length);
  }

  redact(text: string): string {
    return this.#known.reduce((redacted, secret) => redacted.replaceAll(secret.text, "***"), text);
  }

  /** A copy of some JSON data, with every string in it redacted. */
  redactAll<T>(data: T): T {
    return JSON.parse(JSON.stringify(data, (_, part) => (typeof part === "string" ? this.redact(part) : part)));
  }

  /** The name of a secret that `content` holds. */
  foundIn(content: string | Buffer): string | undefined {
    return this.#known.find(({ text }) => text.length >= DISTINCTIVE_LENGTH && content.includes(text))?.name;
  }

  foundInAnyCase(content: string): boolean {
    const lower = content.toLowerCase();
    return this.#known.some(({ text }) => text.length >= DISTINCTIVE_LENGTH && lower.includes(text.toLowerCase()));
  }
}

const SecretMap = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));

/** Reads the `setup-secrets` input. No error quotes it. */
export function parseSetupSecrets(input: string): Map<string, string> {
  const remedy = "Give it as a JSON object of strings, or as NAME=value lines.";
  if (input.trimStart().startsWith("{")) {
    const parsed = SecretMap.safeParse(parseJson(input));
    if (!parsed.success) throw new RunFailure("setup", `The secret SETUP_SECRETS cannot be read. ${remedy}`);
    return new Map(Object.entries(parsed.data));
  }
  const secrets = new Map<string, string>();
  for (const [index, line] of input.split(/\r?\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [, name, value = ""] = /^\s*([A-Za-z_]\w*)=(.*)$/.exec(line) ?? [];
    if (!name) throw new RunFailure("setup", `Line ${index + 1} of the secret SETUP_SECRETS has no name. ${remedy}`);
    secrets.set(name, value);
  }
  return secrets;
}
