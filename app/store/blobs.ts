import type { Db, Tables } from "./schema.ts";

export const blobKey = {
  session: (run: string) => `session:${run}`,
  evidence: (run: string, name: string) => `evidence:${run}:${name}`,
  index: (repoId: number) => `index:${repoId}`,
};

export async function saveBlob(db: Db, blob: Tables["blobs"]): Promise<void> {
  const { base64, at } = blob;
  await db
    .insertInto("blobs")
    .values(blob)
    .onConflict((conflict) => conflict.column("key").doUpdateSet({ base64, at }))
    .execute();
}

export async function loadBlob(db: Db, key: string): Promise<string | undefined> {
  return (await db.selectFrom("blobs").select("base64").where("key", "=", key).executeTakeFirst())?.base64;
}
