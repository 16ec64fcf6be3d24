import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "libsql";
import { onTestFinished } from "vitest";
import { openBeside, openStore } from "../../app/store/open.ts";

/** An empty store for one test: SQLite, or the PostgreSQL database at `databaseUrl`. */
export function place(databaseUrl?: string) {
  const dataDir = mkdtempSync(join(tmpdir(), "legion-store-"));
  const stores = new Set();
  onTestFinished(async () => {
    for (const store of stores) await store.close();
    rmSync(dataDir, { recursive: true, force: true });
  });
  async function open({ beside = false } = {}) {
    const store = await (beside ? openBeside : openStore)(dataDir, { databaseUrl, disposable: true });
    stores.add(store);
    return { ...store, close: () => stores.delete(store) && store.close() };
  }
  async function replicas() {
    const opened = databaseUrl ? await Promise.all([open(), open(), open()]) : Array(3).fill(await open());
    return opened.map(({ db }) => db);
  }
  return { dataDir, databaseUrl, open, replicas };
}

export async function tablesOf(db) {
  const tables = await db.introspection.getTables();
  return tables.filter(({ name, schema }) => name !== "migrations" && schema !== "pgboss");
}

/** Every row of every table, in an order that does not depend on the store. */
export async function contentsOf(db) {
  const contents = {};
  for (const { name } of await tablesOf(db)) {
    const rows = await db.selectFrom(name).selectAll().execute();
    contents[name] = rows.toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  }
  return contents;
}

/** A SQLite store as release 0.1 left it, and its rows as they were before this release opened it. */
export function baseline() {
  const made = place();
  const database = new Database(join(made.dataDir, "legion.db"));
  database.exec(`begin; ${readFileSync(join(import.meta.dirname, "release-0.1.sql"), "utf8")} commit;`);
  const tables = database.prepare("select name from sqlite_master where type = 'table'").all();
  const names = tables.map(({ name }) => name).filter((name) => !["migrations", "sqlite_sequence"].includes(name));
  const rows = Object.fromEntries(names.map((name) => [name, database.prepare(`select * from "${name}"`).all()]));
  database.close();
  return { ...made, rows };
}
