import { existsSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import Database from "libsql";
import { messageOf, UserError } from "../errors.ts";
import type { Settings } from "../settings.ts";

/** Copies the database as it is at one moment. It takes no lock, so the App may run meanwhile. */
export async function backup(
  { dataDir, databaseUrl }: Pick<Settings, "dataDir" | "databaseUrl">,
  file: string,
): Promise<{ file: string; bytes: number }> {
  if (databaseUrl)
    throw new UserError(
      'The data is in PostgreSQL. Back it up with `pg_dump --format=custom --file=FILE "$DATABASE_URL"`.',
    );
  const source = join(dataDir, "legion.db");
  if (!existsSync(source))
    throw new UserError(`There is no database in ${dataDir}. Set LEGION_DATA_DIR to the folder that the App uses.`);
  const target = resolve(file);
  // Made first, so that nothing is overwritten and the copy is never readable by others.
  const copy = await open(target, "wx", 0o600).catch((error) => {
    throw new UserError(`Cannot create ${target} (${messageOf(error)}). Name a new file in a folder that exists.`);
  });
  try {
    const database = new Database(source);
    try {
      database.exec("pragma busy_timeout = 5000");
      database.prepare("vacuum into ?").run([target]);
    } finally {
      database.close();
    }
    await copy.sync();
    return { file: target, bytes: (await copy.stat()).size };
  } catch (error) {
    await rm(target, { force: true });
    throw new UserError(
      `The backup failed (${messageOf(error)}). Check that ${source} is readable and the disk has room.`,
    );
  } finally {
    await copy.close();
  }
}
