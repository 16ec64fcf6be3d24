import { z } from "zod";
import { HOUR } from "../../clock.ts";
import { digest } from "../../digest.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { InboxEvent, Signals } from "../../runtime/inbox/signal.ts";
import type { Services } from "../../runtime/services.ts";
import { readMeta, writeMeta } from "../../store/meta.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import { checkConfigChange } from "./config-check.ts";
import { convergeSetUpPull } from "./pull.ts";

const onboardedKey = (repoId: number): string => `onboarded:${repoId}`;

/** What a proposal takes from the settings. When it changes, each open one is brought up to date. */
const offerOf = ({ appUrl, settings }: Services): string => digest(appUrl(), settings.source);

async function onboard(services: Services, { repo, outdated }: Signals["installed"]): Promise<void> {
  const { db, settings } = services;
  if (!settings.source) return;
  if (await convergeSetUpPull(services, repo, { source: settings.source, mayOpen: !outdated }))
    await writeMeta(db, onboardedKey(repo.id), offerOf(services));
}

const Repositories = z.array(z.object({ id: z.number(), full_name: z.string() })).default([]);
const Installed = z.object({
  action: z.enum(["created", "added"]),
  installation: z.object({ id: z.number() }),
  repositories: Repositories,
  repositories_added: Repositories,
});

/** The webhook and the sweep give the same event, and a repository with no commit yet is looked at once an hour. */
function installedEvent(repo: RepositoryRef, now: number): InboxEvent {
  return { id: `installed:${repo.id}:${Math.floor(now / HOUR)}`, signal: { kind: "installed", repo } };
}

export function installationEvents(given: { event: string; payload: unknown; now: number }): InboxEvent[] {
  const read = given.event.startsWith("installation") ? Installed.safeParse(given.payload).data : undefined;
  if (!read) return [];
  return [...read.repositories, ...read.repositories_added].map(({ id, full_name }) => {
    const [owner = "", name = ""] = full_name.split("/");
    return installedEvent({ id, owner, name, installation_id: read.installation.id }, given.now);
  });
}

/** For an installation whose webhook was lost, and for a proposal that is older than the settings. */
async function overdueOnboarding(services: Services, repo: RepositoryRef): Promise<InboxEvent[]> {
  const { db, settings, clock } = services;
  if (!settings.source) return [];
  const offered = await readMeta(db, onboardedKey(repo.id));
  if (!offered) return [installedEvent(repo, clock.now())];
  if (offered === offerOf(services)) return [];
  const id = `proposal:${repo.id}:${digest(offered, offerOf(services), Math.floor(clock.now() / HOUR))}`;
  return [{ id, signal: { kind: "installed", repo, outdated: true } }];
}

declare module "../../runtime/inbox/signal.ts" {
  interface Signals {
    installed: { repo: RepositoryRef; outdated?: boolean };
  }
}

export const onboarding: Feature = {
  name: "onboarding",
  onWebhook: installationEvents,

  async onSweep(services, installed = []) {
    for (const repo of installed) await Promise.all((await overdueOnboarding(services, repo)).map(services.post));
  },
  async onSignal(services, signal, task) {
    if (signal.kind === "installed") await onboard(services, signal);
    if (signal.kind === "changed" && "repo" in signal.subject && signal.subject.isPull && !task?.branch) {
      await checkConfigChange(services, signal.subject);
    }
    return false;
  },
};
