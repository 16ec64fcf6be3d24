import { UserError } from "../errors.ts";
import { moveToPostgres } from "../store/postgres/move.ts";
import { EXIT } from "./exit.ts";
import { storeLocation } from "./operator.ts";
import type { Output } from "./output.ts";

export async function migrate(output: Output): Promise<number> {
  const { dataDir, databaseUrl } = storeLocation();
  if (!databaseUrl) throw new UserError("DATABASE_URL is not set. Set it to the empty PostgreSQL database to move to.");
  const tables = await moveToPostgres({ dataDir, databaseUrl });
  for (const [table, rows] of Object.entries(tables)) output.say(`${table}: ${rows}`);
  output.say(
    `All rows are in PostgreSQL. Start the App with this DATABASE_URL. Keep ${dataDir}: its legion.db is obsolete, but any credentials.json there is the only copy, and every replica needs it.`,
  );
  output.result({ tables });
  return EXIT.success;
}
