import { type Kysely, sql } from "kysely";
import { UserError } from "../errors.ts";
import { type Engine, MIGRATIONS } from "./migrations.ts";
import type { Db } from "./schema.ts";

/** Call it in a transaction. Then a crash leaves nothing half done, and replicas that start together take turns. */
export async function upgrade(trx: Db, engine: Engine): Promise<void> {
  await sql`create table if not exists migrations (name text primary key)`.execute(trx);
  for (const [name, migration] of await pendingMigrations(trx)) {
    await migration(trx as Kysely<unknown>, engine);
    await trx.insertInto("migrations").values({ name }).execute();
  }
}

export async function requireCurrent(db: Db): Promise<void> {
  const exists = (await db.introspection.getTables()).some(({ name }) => name === "migrations");
  if (exists && (await pendingMigrations(db)).length === 0) return;
  throw new UserError("This release of Legion has not run on this database yet. Start the App once, then try again.");
}

async function pendingMigrations(db: Db) {
  const applied = (await db.selectFrom("migrations").select("name").execute()).map(({ name }) => name);
  if (applied.some((name) => !Object.hasOwn(MIGRATIONS, name)))
    throw new UserError("A newer release of Legion wrote this database. Run that release, or restore a backup.");
  return Object.entries(MIGRATIONS).filter(([name]) => !applied.includes(name));
}
