import { type Selectable, sql, type Updateable } from "kysely";
import type { Db, Tables } from "./schema.ts";

export type RepositoryRow = Selectable<Tables["repositories"]>;
export type RepositoryRef = Pick<RepositoryRow, "id" | "owner" | "name" | "installation_id">;

export function findRepository(db: Db, id: number): Promise<RepositoryRow | undefined> {
  return db.selectFrom("repositories").selectAll().where("id", "=", id).executeTakeFirst();
}

export function repositoryOf(db: Db, row: { repo_id: number }): Promise<RepositoryRow> {
  return db.selectFrom("repositories").selectAll().where("id", "=", row.repo_id).executeTakeFirstOrThrow();
}

export function findRepositoryByName(db: Db, fullName: string): Promise<RepositoryRow | undefined> {
  const named = db.selectFrom("repositories").where(sql`lower(owner || '/' || name)`, "=", fullName.toLowerCase());
  return named.selectAll().orderBy("known_since", "desc").executeTakeFirst();
}

/** Follows renames, transfers and new installations. */
export async function saveRepository(db: Db, repo: RepositoryRef, now: number): Promise<RepositoryRow> {
  const { id, owner, name, installation_id } = repo;
  const known = await findRepository(db, id);
  if (known?.owner === owner && known.name === name && known.installation_id === installation_id) return known;
  return db
    .insertInto("repositories")
    .values({ id, owner, name, installation_id, known_since: now })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ owner, name, installation_id }))
    .returningAll()
    .executeTakeFirstOrThrow();
}

export async function updateRepository(db: Db, id: number, changes: Updateable<Tables["repositories"]>): Promise<void> {
  await db.updateTable("repositories").set(changes).where("id", "=", id).execute();
}
