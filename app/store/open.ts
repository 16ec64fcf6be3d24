import type { Logger } from "pino";
import type { Db } from "./schema.ts";
import { openSqlite, openSqliteBeside } from "./sqlite.ts";

export interface Store {
  db: Db;
  /** Tells the other replicas, if there are any, that something has become due. */
  announce(): void;
  listen(given: { log: Logger; onWakeUp(): void }): Promise<void>;
  close(): Promise<void>;
}

interface Options {
  /** With it, the store is PostgreSQL and the data folder is not used. */
  databaseUrl?: string;
  disposable?: boolean;
}

const postgres = () => import("./postgres/open.ts");

/** Opens the App's database, and brings it up to date. */
export async function openStore(dataDir: string, { databaseUrl, disposable }: Options = {}): Promise<Store> {
  return databaseUrl ? (await postgres()).openPostgres(databaseUrl) : openSqlite(dataDir, { disposable });
}

/** Opens an existing database beside the App that may be using it. */
export async function openBeside(dataDir: string, { databaseUrl }: Options = {}): Promise<Store> {
  return databaseUrl ? (await postgres()).openPostgres(databaseUrl, { beside: true }) : openSqliteBeside(dataDir);
}
