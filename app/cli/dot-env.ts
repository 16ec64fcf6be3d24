import { existsSync } from "node:fs";

/** Adds `.env` to the environment, which wins. A variable that is empty counts as not set. */
export function loadDotEnv(): void {
  if (!existsSync(".env")) return;
  for (const [name, value] of Object.entries(process.env)) if (!value?.trim()) delete process.env[name];
  process.loadEnvFile(".env");
}
