import type { ChangePace } from "../github/pacing.ts";
import type { Db, Tables } from "./schema.ts";

// Small values that belong to no task, by key.

export async function readMeta(db: Db, key: string): Promise<string | undefined> {
  return (await db.selectFrom("meta").select("value").where("key", "=", key).executeTakeFirst())?.value;
}

export function listMeta(db: Db, prefix: string): Promise<Tables["meta"][]> {
  return db.selectFrom("meta").selectAll().where("key", "like", `${prefix}%`).execute();
}

export async function writeMeta(db: Db, key: string, value: string): Promise<void> {
  const insert = db.insertInto("meta").values({ key, value });
  await insert.onConflict((conflict) => conflict.column("key").doUpdateSet({ value })).execute();
}

/** False if the key was there already. */
export async function addMeta(db: Db, key: string, value: string): Promise<boolean> {
  const insert = db.insertInto("meta").values({ key, value }).returning("key");
  return (await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirst()) !== undefined;
}

export async function removeMeta(db: Db, key: string): Promise<void> {
  await db.deleteFrom("meta").where("key", "=", key).execute();
}

/** An installation's pace, where every replica sees it. */
export function paceInStore(db: Db, installationId: number): ChangePace {
  const key = `pace:${installationId}`;
  return (change) =>
    db.transaction().execute(async (trx) => {
      const known = await readMeta(trx, key);
      const value = JSON.stringify(change(known === undefined ? undefined : JSON.parse(known)));
      if (value !== known) await writeMeta(trx, key, value);
    });
}
