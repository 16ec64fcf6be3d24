import { type Db, type Tables, withoutWriterLock } from "./schema.ts";

export const blobKey = {
  session: (run: string) => `session:${run}`,
  evidence: (run: string, name: string) => `evidence:${run}:${name}`,
  image: (taskId: number, name: string) => `image:${taskId}:${name}`,
  index: (repoId: number) => `index:${repoId}`,
};

export async function saveBlob(db: Db, blob: Tables["blobs"]): Promise<void> {
  const { base64, at } = blob;
  await db
    .insertInto("blobs")
    .values(blob)
    .withPlugin(withoutWriterLock)
    .onConflict((conflict) => conflict.column("key").doUpdateSet({ base64, at }))
    .execute();
}

export async function loadBlob(db: Db, key: string): Promise<string | undefined> {
  return (await db.selectFrom("blobs").select("base64").where("key", "=", key).executeTakeFirst())?.base64;
}

export async function evidenceNames(db: Db, run: string): Promise<string[]> {
  const rows = await db.selectFrom("blobs").select("key").where("key", "like", blobKey.evidence(run, "%")).execute();
  return rows.map(({ key }) => key.slice(blobKey.evidence(run, "").length));
}
