import { sql } from "kysely";
import { z } from "zod";
import { DAY } from "../../clock.ts";
import { unless } from "../../github/errors.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Signal } from "../../runtime/inbox/signal.ts";
import type { Services } from "../../runtime/services.ts";
import type { RepositoryRow } from "../../store/repositories.ts";
import type { Db } from "../../store/schema.ts";

/** Deletes all that Legion holds of a repository. Tables are found by their columns, so that a new one is not missed. */
export async function removeRepository(db: Db, repoId: number): Promise<void> {
  const tables = (await db.introspection.getTables()).filter(({ isView }) => !isView);
  const having = (column: string) => tables.filter(({ columns }) => columns.some(({ name }) => name === column));
  await db.transaction().execute(async (trx) => {
    const tasks = sql`select id from tasks where repo_id = ${repoId}`;
    await sql`delete from switches where scope = ${`repo:${repoId}`}
      or scope in (select 'task:' || id from tasks where repo_id = ${repoId})`.execute(trx);
    for (const { name } of having("issue_id")) {
      const tickets = sql`select issue_ref from tasks where repo_id = ${repoId} and service <> 'github'`;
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
async function removeUninstalled(
  { db, github, log }: Pick<Services, "db" | "github" | "log">,
  { installationId, repoIds }: { installationId: number; repoIds?: number[] },
): Promise<void> {
  const known = await db.selectFrom("repositories").selectAll().where("installation_id", "=", installationId).execute();
  const named = known.filter(({ id }) => repoIds?.includes(id) ?? true);
  if (named.length === 0) return;
  const installed = new Set((await github.installedRepositories()).map(({ id }) => id));
  for (const repo of named) if (!installed.has(repo.id)) await removeIfGone({ db, github, log }, repo);
}

/** For an uninstall whose webhook was lost. It waits a week, so that a wrong `APP_ID` for a day deletes nothing. */
export async function removeLongGone(
  services: Pick<Services, "db" | "github" | "log" | "clock">,
  installed: { id: number }[],
): Promise<void> {
  const { db, clock } = services;
  const ids = [-1, ...installed.map(({ id }) => id)];
  await db
    .updateTable("repositories")
    .set({ missing_since: null })
    .where("id", "in", ids)
    .where("missing_since", "is not", null)
    .execute();
  await db
    .updateTable("repositories")
    .set({ missing_since: clock.now() })
    .where("id", "not in", ids)
    .where("missing_since", "is", null)
    .execute();
  const overdue = db
    .selectFrom("repositories")
    .selectAll()
    .where("missing_since", "<", clock.now() - 7 * DAY);
  for (const repo of await overdue.execute()) {
    await removeIfGone(services, repo);
    // One that is still installed is asked about again in a week, not on every sweep.
    await db.updateTable("repositories").set({ missing_since: clock.now() }).where("id", "=", repo.id).execute();
  }
}

/** An archived repository, or a suspended installation, is in no list and yet still installed. */
async function removeIfGone(
  { db, github, log }: Pick<Services, "db" | "github" | "log">,
  { id, owner, name }: RepositoryRow,
) {
  if (await unless([404], (await github.asApp()).rest.apps.getRepoInstallation({ owner, repo: name }))) return;
  await removeRepository(db, id);
  log.info({ repo: id }, "Removed the data of an uninstalled repository");
}

const Removal = z.object({
  action: z.string(),
  installation: z.object({ id: z.number() }),
  repositories_removed: z.array(z.object({ id: z.number() })).default([]),
});

function removalOf({ event, payload }: { event: string; payload: unknown }): Signal | undefined {
  const removal = event.startsWith("installation") ? Removal.safeParse(payload).data : undefined;
  if (!removal) return undefined;
  const signal = { kind: "uninstalled", installationId: removal.installation.id } as const;
  if (event === "installation") return removal.action === "deleted" ? signal : undefined;
  const repoIds = removal.repositories_removed.map(({ id }) => id);
  return removal.action === "removed" && repoIds.length > 0 ? { ...signal, repoIds } : undefined;
}

declare module "../../runtime/inbox/signal.ts" {
  interface Signals {
    uninstalled: { installationId: number; repoIds?: number[] };
  }
}

/** Forgets the repositories that the App is no longer installed on. */
export const uninstall: Feature = {
  name: "uninstall",
  onWebhook(given) {
    const signal = removalOf(given);
    return signal ? [{ id: `github:${given.id}`, signal }] : [];
  },
  onSweep: async (services, installed) => installed && removeLongGone(services, installed),
  async onSignal(services, signal) {
    if (signal.kind === "uninstalled") await removeUninstalled(services, signal);
    return false;
  },
};
