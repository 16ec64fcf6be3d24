import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Kysely, type SqliteDatabase, SqliteDialect } from "kysely";
import Database from "libsql";
import { LRUCache } from "lru-cache";
import { UserError } from "../errors.ts";
import type { Store } from "./open.ts";
import type { Db, Tables } from "./schema.ts";
import { requireCurrent, upgrade } from "./upgrade.ts";

/** Opens the database in the data folder, for this process alone. */
export async function openSqlite(dataDir: string, { disposable = false } = {}): Promise<Store> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const lock = lockFolder(dataDir);
  const database = new Database(join(dataDir, "legion.db"));
  // A webhook is acknowledged once it is stored, so a commit must survive a power cut.
  database.exec(`pragma synchronous = ${disposable ? "off" : "full"}; pragma journal_mode = wal`);
  const prepare = (db: Db) =>
    db.transaction().execute(async (trx) => {
      await upgrade(trx, "sqlite");
      // No other process can hold anything here, so what is held belongs to one that died.
      await trx.updateTable("tasks").set({ lease_until: 0 }).where("lease_until", "is not", null).execute();
      await trx.deleteFrom("duties").execute();
    });
  return storeOn(database, { prepare, lock });
}

export async function openSqliteBeside(dataDir: string): Promise<Store> {
  return storeOn(new Database(existingDatabase(dataDir)), { prepare: requireCurrent });
}

export function existingDatabase(dataDir: string): string {
  const file = join(dataDir, "legion.db");
  if (existsSync(file)) return file;
  throw new UserError(`There is no database in ${dataDir}. Run this where the App runs, or set LEGION_DATA_DIR.`);
}

async function storeOn(
  database: Database.Database,
  { prepare, lock }: { prepare(db: Db): Promise<void>; lock?: { close(): void } },
): Promise<Store> {
  database.exec("pragma busy_timeout = 5000");
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: keepStatements(database) }) });
  const close = async () => {
    await db.destroy();
    lock?.close();
  };
  await prepare(db).catch(async (error) => {
    await close();
    throw error;
  });
  return { db, close, announce() {}, async listen() {} };
}

/** Kysely prepares each query anew, which costs more than running most of them. */
function keepStatements(database: Database.Database): SqliteDatabase {
  const statements = new LRUCache<string, ReturnType<SqliteDatabase["prepare"]>>({
    max: 300,
    memoMethod: (sql) => {
      const statement = (database as SqliteDatabase).prepare(sql);
      // It is asked before every query, and libsql would go to native code each time.
      return Object.defineProperty(statement, "reader", { value: statement.reader });
    },
  });
  return {
    // A transaction that began by reading would fail, not wait, if a command beside the App wrote meanwhile.
    prepare: (sql) => statements.memo(sql === "begin" ? "begin immediate" : sql),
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
    throw new UserError(
      `Another Legion is using ${dataDir}. Stop it, or give this one its own LEGION_DATA_DIR. Replicas need PostgreSQL: see docs/replicas.md.`,
    );
  }
  return lock;
}
