import { Kysely, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from "kysely";
import pg from "pg";
import { MINUTE, SECOND } from "../../clock.ts";
import { messageOf, UserError } from "../../errors.ts";
import type { Db, Tables } from "../schema.ts";
import { OneWriterDriver, timeLimits } from "./driver.ts";

const CONNECTIONS = 10;

export interface Postgres {
  db: Db;
  pool: pg.Pool;
  /** For a transaction that may rightly take long. */
  liftTimeLimits(trx: Db): Promise<void>;
}

/** PostgreSQL would read a fraction that meets a bigint column as a bigint, and refuse it. */
class Compiler extends PostgresQueryCompiler {
  protected override appendValue(value: unknown): void {
    super.appendValue(value);
    if (typeof value === "number" && !Number.isSafeInteger(value)) this.append("::float8");
  }
}

export async function connectPostgres(url: string): Promise<Postgres> {
  // Ids, times and counts all fit in a number.
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "legion",
    max: CONNECTIONS,
    connectionTimeoutMillis: 30 * SECOND,
    query_timeout: 2 * MINUTE,
    keepAlive: true,
    types,
  });
  // A connection that breaks fails its next query, and is replaced. Unheard, these events would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  const limits = timeLimits(await serverVersion(pool));
  const db = new Kysely<Tables>({
    dialect: {
      createDriver: () => new OneWriterDriver(pool, limits),
      createQueryCompiler: () => new Compiler(),
      createAdapter: () => new PostgresAdapter(),
      createIntrospector: (inner) => new PostgresIntrospector(inner),
    },
  });
  return {
    db,
    pool,
    async liftTimeLimits(trx) {
      for (const name of Object.keys(limits)) await sql`select set_config(${name}, '0', true)`.execute(trx);
    },
  };
}

async function serverVersion(pool: pg.Pool): Promise<number> {
  try {
    return Number((await pool.query("show server_version_num")).rows[0].server_version_num);
  } catch (error) {
    await pool.end();
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new UserError(
      `Legion cannot connect to PostgreSQL (${cause}). Check DATABASE_URL, and that the server runs.`,
    );
  }
}
