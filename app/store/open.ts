import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Kysely, Migrator, type SqliteDatabase, SqliteDialect } from "kysely";
import Database from "libsql";
import { LRUCache } from "lru-cache";
import { messageOf, UserError } from "../errors.ts";
import { MIGRATIONS } from "./migrations.ts";
import type { Db, Tables } from "./schema.ts";

export interface Store {
  db: Db;
  close(): Promise<void>;
}

/** Opens the database in the data folder, for this process alone, and brings it up to date. */
export async function openStore(dataDir: string, { disposable = false } = {}): Promise<Store> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const lock = lockFolder(dataDir);
  const database = new Database(join(dataDir, "legion.db"));
  // A webhook is acknowledged once it is stored, so a commit must survive a power cut.
  database.exec(`pragma synchronous = ${disposable ? "off" : "full"}`);
  database.exec("pragma journal_mode = wal; pragma busy_timeout = 5000");
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: keepStatements(database) }) });
  const close = async () => {
    await db.destroy();
    lock.close();
  };
  try {
    await migrate(db);
    // No other process can hold a lease here, so those that are left belong to one that died.
    await db.updateTable("tasks").set({ lease_until: 0 }).where("lease_until", "is not", null).execute();
  } catch (error) {
    await close();
    throw error;
  }
  return { db, close };
}

/** Opens an existing database beside the App that may be using it. */
export async function openBeside(dataDir: string): Promise<Store> {
  const file = join(dataDir, "legion.db");
  if (!existsSync(file))
    throw new UserError(`There is no database in ${dataDir}. Run this where the App runs, or set LEGION_DATA_DIR.`);
  const database = new Database(file);
  database.exec("pragma busy_timeout = 5000");
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: keepStatements(database) }) });
  return { db, close: () => db.destroy() };
}

/** Kysely prepares each query anew, which costs more than running most of them. */
function keepStatements(database: Database.Database): SqliteDatabase {
  const statements = new LRUCache<string, ReturnType<SqliteDatabase["prepare"]>>({
    max: 300,
    memoMethod: (sql) => (database as SqliteDatabase).prepare(sql),
  });
  return {
    prepare: (sql) => statements.memo(sql),
    close() {
      statements.clear();
      database.close();
    },
    get inTransaction() {
      return database.inTransaction;
    },
  };
}

/** The operating system drops SQLite's file lock when its process dies, which a pid file cannot promise. */
function lockFolder(dataDir: string): { close(): void } {
  const lock = new Database(join(dataDir, "legion.lock"));
  try {
    lock.exec("begin exclusive");
  } catch {
    lock.close();
    throw new UserError(`Another Legion is using ${dataDir}. Stop it, or give this one its own LEGION_DATA_DIR.`);
  }
  return lock;
}

async function migrate(db: Db): Promise<void> {
  const { error } = await new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } }).migrateToLatest();
  if (!error) return;
  if (!messageOf(error).includes("previously executed migration")) throw error;
  throw new UserError("A newer release of Legion wrote this database. Run that release, or restore a backup.");
}
