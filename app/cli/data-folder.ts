import { existsSync } from "node:fs";
import { openBeside } from "../store/open.ts";
import type { Db } from "../store/schema.ts";

/** For the operator's commands, which work on the store whether or not the App is running. */
export async function withStore<T>(use: (db: Db) => Promise<T>): Promise<T> {
  if (existsSync(".env")) process.loadEnvFile(".env");
  const { db, close } = await openBeside(process.env.LEGION_DATA_DIR || ".legion");
  try {
    return await use(db);
  } finally {
    await close();
  }
}
