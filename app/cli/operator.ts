import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { sourceOfCheckout } from "../features/onboarding/source.ts";
import { PACKAGE_ROOT } from "../sandbox/package-root.ts";
import { openBeside } from "../store/open.ts";
import type { Db } from "../store/schema.ts";
import { type Env, withSaved } from "../web/setup/saved.ts";

/** The environment, over `.env`, over what the set-up page saved. */
export function operatorEnv(): Env {
  loadDotEnv();
  return withSaved(process.env);
}

export function ownSource(): Promise<string | undefined> {
  return sourceOfCheckout(fileURLToPath(PACKAGE_ROOT));
}

/** Adds `.env` to the environment, which wins. A variable that is empty counts as not set. */
function loadDotEnv(): void {
  if (!existsSync(".env")) return;
  for (const [name, value] of Object.entries(process.env)) if (!value?.trim()) delete process.env[name];
  process.loadEnvFile(".env");
}

/** Where the App keeps its data, by the environment and `.env`. */
export function storeLocation(): { dataDir: string; databaseUrl: string | undefined } {
  loadDotEnv();
  const { LEGION_DATA_DIR, DATABASE_URL } = process.env;
  return { dataDir: LEGION_DATA_DIR?.trim() || ".legion", databaseUrl: DATABASE_URL?.trim() || undefined };
}

/** For the operator's commands, which work on the store whether or not the App is running. */
export async function withStore<T>(use: (db: Db, announce: () => void) => Promise<T>): Promise<T> {
  const { dataDir, databaseUrl } = storeLocation();
  const { db, announce, close } = await openBeside(dataDir, { databaseUrl });
  try {
    return await use(db, announce);
  } finally {
    await close();
  }
}
