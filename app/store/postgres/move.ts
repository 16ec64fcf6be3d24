import { sql, type TableMetadata } from "kysely";
import { UserError } from "../../errors.ts";
import type { Db } from "../schema.ts";
import { existingDatabase, openSqlite } from "../sqlite.ts";
import { upgrade } from "../upgrade.ts";
import { connectPostgres } from "./connect.ts";

const BATCH = { rows: 500, characters: 8_000_000 };

/** Copies all of a stopped SQLite installation, or none of it. Returns how many rows each table has. */
export async function moveToPostgres(given: { dataDir: string; databaseUrl: string }): Promise<Record<string, number>> {
  existingDatabase(given.dataDir);
  // Its lock keeps the App from running meanwhile.
  const source = await openSqlite(given.dataDir);
  try {
    const { db, pool, liftTimeLimits } = await connectPostgres(given.databaseUrl);
    const moved = db.transaction().execute(async (target) => {
      await liftTimeLimits(target);
      await upgrade(target, "postgres");
      return copyTables(source.db, target);
    });
    return await moved.finally(() => pool.end());
  } finally {
    await source.close();
  }
}

async function copyTables(source: Db, target: Db): Promise<Record<string, number>> {
  const tables = (await source.introspection.getTables()).filter(
    ({ name, isView }) => !isView && name !== "migrations",
  );
  const present = (await target.introspection.getTables()).map(({ name }) => name);
  for (const { name } of tables) {
    if (!present.includes(name))
      throw new UserError(`The SQLite database has a table ${name} that Legion did not make. Drop it, and try again.`);
    if ((await countRows(target, name)) > 0)
      throw new UserError(`The PostgreSQL database already has data (in ${name}). Set DATABASE_URL to an empty one.`);
  }
  const counts: Record<string, number> = {};
  for (const table of tables) {
    await copyRows({ source, target, table });
    await continueNumbering({ source, target, table });
    const [had, has] = [await countRows(source, table.name), await countRows(target, table.name)];
    if (had !== has) throw new UserError(`${table.name} has ${had} rows, but ${has} arrived. Nothing was moved.`);
    counts[table.name] = has;
  }
  return counts;
}

async function countRows(db: Db, table: string): Promise<number> {
  return (await sql<{ n: number }>`select count(*) as n from ${sql.table(table)}`.execute(db)).rows[0]?.n ?? 0;
}

interface Copy {
  source: Db;
  target: Db;
  table: TableMetadata;
}

/** A row may be a few bytes or many megabytes, so each batch is measured before it is read. */
async function copyRows({ source, target, table }: Copy): Promise<void> {
  const from = sql.table(table.name);
  const names = table.columns.map(({ name }) => name);
  const lengths = names.map((name) => sql`coalesce(length(${sql.ref(name)}), 0)`);
  for (let after = Number.MIN_SAFE_INTEGER; ; ) {
    const { rows: sizes } = await sql<{ at: number; size: number }>`
      select rowid as at, ${sql.join(lengths, sql` + `)} as size from ${from}
      where rowid > ${after} order by rowid limit ${BATCH.rows}`.execute(source);
    let room = BATCH.characters;
    const fitting = sizes.filter(({ size }) => {
      room -= size;
      return room + size > 0;
    });
    const last = fitting.at(-1)?.at;
    if (last === undefined) return;
    const { rows } = await sql<Record<string, unknown>>`
      select * from ${from} where rowid > ${after} and rowid <= ${last} order by rowid`.execute(source);
    const values = rows.map((row) => sql`(${sql.join(names.map((name) => row[name]))})`);
    await sql`insert into ${from} (${sql.join(names.map(sql.ref))}) values ${sql.join(values)}`.execute(target);
    after = last;
  }
}

/** From SQLite's counter rather than the highest row, so that a deleted task's id is not given out again. */
async function continueNumbering({ source, target, table: { name, columns } }: Copy): Promise<void> {
  const counter = await sql<{ seq: number }>`select seq from sqlite_sequence where name = ${name}`.execute(source);
  const last = counter.rows[0]?.seq;
  const column = columns.find(({ isAutoIncrementing }) => isAutoIncrementing);
  if (last && column)
    await sql`select setval(pg_get_serial_sequence(${name}, ${column.name}), ${last})`.execute(target);
}
