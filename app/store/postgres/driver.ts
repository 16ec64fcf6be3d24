import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from "kysely";
import type { Pool, PoolClient } from "pg";
import { needsWriterLock } from "../schema.ts";

// Legion's transactions read, decide and write, and count on nothing changing in between. SQLite gives that by having
// one writer. Here every write takes one advisory lock, so the same holds for all replicas together. Reads take none.

const WRITER_LOCK = 0x4c6567696f6e;

/** The server ends the transaction of a replica that freezes while it has the lock. */
export function timeLimits(serverVersion: number): Record<string, string> {
  return {
    idle_in_transaction_session_timeout: "10s",
    ...(serverVersion >= 170_000 && { transaction_timeout: "60s" }),
  };
}

interface Writing {
  client: PoolClient;
  end(command: "commit" | "rollback"): Promise<void>;
}

export class OneWriterDriver implements Driver {
  readonly #pool: Pool;
  readonly #begin: string;
  readonly #open = new WeakMap<DatabaseConnection, Writing>();
  #lastWriter = Promise.resolve();

  constructor(pool: Pool, limits: Record<string, string>) {
    this.#pool = pool;
    this.#begin = [
      "begin isolation level read committed",
      ...Object.entries(limits).map(([name, value]) => `set local ${name} = '${value}'`),
      `select pg_advisory_xact_lock(${WRITER_LOCK})`,
    ].join("; ");
  }

  async init(): Promise<void> {}

  /** It takes a real connection only when it has something to send. */
  async acquireConnection(): Promise<DatabaseConnection> {
    const connection: DatabaseConnection = {
      executeQuery: (query) => this.#execute(connection, query),
      streamQuery() {
        throw new Error("The store does not stream.");
      },
    };
    return connection;
  }

  async beginTransaction(connection: DatabaseConnection): Promise<void> {
    this.#open.set(connection, await this.#beginWriting());
  }

  commitTransaction(connection: DatabaseConnection): Promise<void> {
    return this.#end(connection, "commit");
  }

  rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    return this.#end(connection, "rollback");
  }

  async releaseConnection(): Promise<void> {}

  async destroy(): Promise<void> {}

  async #end(connection: DatabaseConnection, command: "commit" | "rollback"): Promise<void> {
    const writing = this.#open.get(connection);
    this.#open.delete(connection);
    await writing?.end(command);
  }

  async #execute<Row>(connection: DatabaseConnection, query: CompiledQuery): Promise<QueryResult<Row>> {
    const open = this.#open.get(connection);
    if (open || !needsWriterLock(query)) return send(open?.client ?? this.#pool, query);
    const { client, end } = await this.#beginWriting();
    const result = await send<Row>(client, query).catch(async (error) => {
      await end("rollback");
      throw error;
    });
    await end("commit");
    return result;
  }

  /** A replica's writers wait in line here, so that they cannot fill the pool and keep its readers out. */
  async #beginWriting(): Promise<Writing> {
    const before = this.#lastWriter;
    let next = () => {};
    this.#lastWriter = new Promise((resolve) => {
      next = resolve;
    });
    await before;
    const client = await this.#pool.connect().catch((error) => {
      next();
      throw error;
    });
    const letGo = (broken: boolean) => {
      client.release(broken);
      next();
    };
    const orDrop = (error: unknown) => {
      letGo(true);
      throw error;
    };
    await client.query(this.#begin).catch(orDrop);
    return {
      client,
      async end(command) {
        if (command === "rollback") return letGo(!(await client.query(command).catch(() => false)));
        const done = await client.query(command).catch(orDrop);
        letGo(false);
        if (done.command !== "COMMIT") throw new Error("A statement failed, so PostgreSQL undid the transaction.");
      },
    };
  }
}

async function send<Row>(via: Pool | PoolClient, { sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
  // PostgreSQL's text cannot hold a NUL, and a job's log or a model's answer can.
  const values = parameters.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value));
  const { rows, rowCount } = await via.query(sql, values);
  return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
}
