import { sql } from "kysely";
import type { Services } from "../services.ts";
import type { Db } from "../store/schema.ts";

/** Deletes all that Legion holds of a repository. Tables are found by their columns, so that a new one is not missed. */
export async function removeRepository(db: Db, repoId: number): Promise<void> {
  const tables = (await db.introspection.getTables()).filter(({ isView }) => !isView);
  const having = (column: string) => tables.filter(({ columns }) => columns.some(({ name }) => name === column));
  await db.transaction().execute(async (trx) => {
    const tasks = sql`select id from tasks where repo_id = ${repoId}`;
    await sql`delete from switches where scope = ${`repo:${repoId}`}
      or scope in (select 'task:' || id from tasks where repo_id = ${repoId})`.execute(trx);
    for (const { name } of having("issue_id")) {
      const tickets = sql`select issue_ref from tasks where repo_id = ${repoId} and service = 'linear'`;
      await sql`delete from ${sql.table(name)} where issue_id in (${tickets})`.execute(trx);
    }
    for (const { name } of having("task_id"))
      await sql`delete from ${sql.table(name)} where task_id in (${tasks})`.execute(trx);
    for (const { name } of having("repo_id"))
      await sql`delete from ${sql.table(name)} where repo_id = ${repoId}`.execute(trx);
    // An event that is still unread holds a comment's text, and would bring the repository back.
    await trx.deleteFrom("inbox").where("signal", "like", `%"repo":{"id":${repoId},%`).execute();
    await trx.deleteFrom("repositories").where("id", "=", repoId).execute();
  });
}

/** Without `repoIds`, the whole installation is gone. The event may be an old one, so GitHub is asked what is true now. */
export async function removeUninstalled(
  { db, github, log }: Pick<Services, "db" | "github" | "log">,
  { installationId, repoIds }: { installationId: number; repoIds?: number[] },
): Promise<void> {
  const known = await db
    .selectFrom("repositories")
    .select("id")
    .where("installation_id", "=", installationId)
    .execute();
  const named = known.filter(({ id }) => repoIds?.includes(id) ?? true);
  if (named.length === 0) return;
  const installed = new Set((await github.installedRepositories()).map(({ id }) => id));
  for (const { id } of named.filter(({ id }) => !installed.has(id))) {
    await removeRepository(db, id);
    log.info({ repo: id }, "Removed the data of an uninstalled repository");
  }
}
