import { z } from "zod";
import { HOUR } from "../clock.ts";
import type { Letter } from "../inbox/signal.ts";
import type { Services } from "../services.ts";
import type { RepositoryRef } from "../store/repositories.ts";

const Repositories = z.array(z.object({ id: z.number(), full_name: z.string() })).default([]);
const Installed = z.object({
  action: z.enum(["created", "added"]),
  installation: z.object({ id: z.number() }),
  repositories: Repositories,
  repositories_added: Repositories,
});

export const onboardedKey = (repoId: number): string => `onboarded:${repoId}`;

/** The webhook and the sweep give the same letter, and a repository with no commit yet is looked at once an hour. */
function letterFor(repo: RepositoryRef, now: number): Letter {
  return { id: `installed:${repo.id}:${Math.floor(now / HOUR)}`, signal: { kind: "installed", repo } };
}

export function installationLetters(given: { event: string; payload: unknown; now: number }): Letter[] {
  const read = given.event.startsWith("installation") ? Installed.safeParse(given.payload).data : undefined;
  if (!read) return [];
  return [...read.repositories, ...read.repositories_added].map(({ id, full_name }) => {
    const [owner = "", name = ""] = full_name.split("/");
    return letterFor({ id, owner, name, installation_id: read.installation.id }, given.now);
  });
}

/** For an installation whose webhook was lost. */
export async function overdueOnboarding({ db, settings, clock }: Services, repo: RepositoryRef): Promise<Letter[]> {
  if (!settings.source) return [];
  const done = await db.selectFrom("meta").select("key").where("key", "=", onboardedKey(repo.id)).executeTakeFirst();
  return done ? [] : [letterFor(repo, clock.now())];
}
