import { openBeside } from "../store/open.ts";
import type { Db } from "../store/schema.ts";
import { loadDotEnv } from "./dot-env.ts";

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
