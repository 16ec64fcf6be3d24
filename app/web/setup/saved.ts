import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { messageOf, UserError } from "../../errors.ts";

export type Env = Record<string, string | undefined>;

const Saved = z.record(z.string(), z.string());
const CREDENTIALS = ["APP_ID", "PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET"];
const OF_ONE_APP = [...CREDENTIALS, "GITHUB_CLIENT_ID", "GITHUB_CLIENT_SECRET"];

export function savedFile(env: Env): string {
  return join(env.LEGION_DATA_DIR?.trim() || ".legion", "credentials.json");
}

function readSaved(env: Env): Record<string, string> {
  const file = savedFile(env);
  if (!existsSync(file)) return {};
  try {
    return Saved.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    // The parser's own message would quote a secret.
    throw new UserError(
      `${file} cannot be read as a JSON object of settings. Restore it, or delete it to set up anew.`,
    );
  }
}

/** A variable that is empty counts as not set. */
export function withoutEmpty(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim()));
}

/** The environment, over what the set-up page saved. */
export function withSaved(given: Env): Env {
  const env = withoutEmpty(given);
  const saved = readSaved(env);
  const anotherApp = env.APP_ID !== undefined && env.APP_ID !== saved.APP_ID;
  const overruled = anotherApp ? OF_ONE_APP : env.PRIVATE_KEY_PATH ? ["PRIVATE_KEY"] : [];
  for (const name of overruled) delete saved[name];
  return { ...saved, ...env };
}

/** One credential is enough: someone who has some of them has an App, and wants to hear what is missing. */
export function hasCredentials(env: Env): boolean {
  return OF_ONE_APP.some((name) => env[name]);
}

/** Adds to the file. A value that is undefined is taken out of it. */
export function save(env: Env, values: Env): void {
  writePrivately(savedFile(env), { ...readSaved(env), ...values });
}

/** The file is whole, and only its owner can read it, at any moment. */
export function writePrivately(file: string, value: object): void {
  const draft = `${file}.new`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    rmSync(draft, { force: true });
    writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flag: "wx", flush: true });
    renameSync(draft, file);
  } catch (error) {
    throw new UserError(
      `Legion cannot write to its data folder (${messageOf(error)}). Set LEGION_DATA_DIR to one that it can.`,
    );
  }
}
