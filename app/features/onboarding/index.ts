import { z } from "zod";
import { HOUR } from "../../clock.ts";
import { CONFIG_PATHS } from "../../config/schema.ts";
import type { RepoApi } from "../../github/app.ts";
import { createCommit } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import { branchTip } from "../../github/repository.ts";
import { editsOf } from "../../github/trees.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { InboxEvent } from "../../runtime/inbox/signal.ts";
import type { Services } from "../../runtime/services.ts";
import { addMeta, readMeta } from "../../store/meta.ts";
import { type RepositoryRef, saveRepository } from "../../store/repositories.ts";
import { checkConfigChange } from "./config-check.ts";
import { type ProposedFile, propose } from "./proposal.ts";
import { SETUP_BRANCH, setUpPullBody } from "./pull-text.ts";
import { surveyRepository } from "./survey.ts";
import { CALLER_PATH } from "./workflows.ts";

const TITLE = "Set up Legion";

/** Opens the set-up pull request. GitHub, not the store, tells whether there has been one, so it is safe to repeat. */
async function onboard(services: Services, repo: RepositoryRef): Promise<void> {
  const { db, github, clock, settings } = services;
  if (!settings.source) return;
  const api = await github.repo(await saveRepository(db, repo, clock.now()));
  const { pulls, repos } = api.octokit.rest;
  const { default_branch: base, html_url, archived } = (await repos.get(api.repo)).data;
  // An empty repository answers 409, and can have no pull request until its first commit.
  const sha = await unless([409], branchTip(api, base));
  if (!sha || archived) return;

  const earlier = await pulls.list({ ...api.repo, head: `${repo.owner}:${SETUP_BRANCH}`, state: "all" });
  const survey = earlier.data.length === 0 ? await surveyRepository(api, sha) : undefined;
  if (survey && ![CALLER_PATH, ...CONFIG_PATHS].some((path) => survey.paths.includes(path))) {
    const proposal = propose(
      { ...survey, defaultBranch: base },
      { appUrl: services.appUrl(), source: settings.source },
    );
    await ensureBranch(api, sha, proposal.config);
    const body = setUpPullBody(proposal, html_url);
    const { data } = await pulls.create({ ...api.repo, title: TITLE, head: SETUP_BRANCH, base, body });
    await checkConfigChange(services, { repo, number: data.number });
  }
  await addMeta(db, onboardedKey(repo.id), String(clock.now()));
}

async function ensureBranch(api: RepoApi, base: string, { path, text }: ProposedFile): Promise<void> {
  if (await branchTip(api, SETUP_BRANCH)) return;
  const changes = [{ path, mode: "100644", base64: Buffer.from(text).toString("base64") }];
  const sha = (await createCommit(api, { parents: [base], edits: editsOf(changes), message: TITLE })) ?? base;
  await api.octokit.rest.git.createRef({ ...api.repo, ref: `refs/heads/${SETUP_BRANCH}`, sha });
}

const Repositories = z.array(z.object({ id: z.number(), full_name: z.string() })).default([]);
const Installed = z.object({
  action: z.enum(["created", "added"]),
  installation: z.object({ id: z.number() }),
  repositories: Repositories,
  repositories_added: Repositories,
});

const onboardedKey = (repoId: number): string => `onboarded:${repoId}`;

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

/** For an installation whose webhook was lost. */
async function overdueOnboarding({ db, settings, clock }: Services, repo: RepositoryRef): Promise<InboxEvent[]> {
  if (!settings.source) return [];
  const done = await readMeta(db, onboardedKey(repo.id));
  return done ? [] : [installedEvent(repo, clock.now())];
}

declare module "../../runtime/inbox/signal.ts" {
  interface Signals {
    installed: { repo: RepositoryRef };
  }
}

export const onboarding: Feature = {
  name: "onboarding",
  onWebhook: installationEvents,

  async onSweep(services, installed = []) {
    for (const repo of installed) await Promise.all((await overdueOnboarding(services, repo)).map(services.post));
  },
  async onSignal(services, signal, task) {
    if (signal.kind === "installed") await onboard(services, signal.repo);
    if (signal.kind === "changed" && "repo" in signal.subject && signal.subject.isPull && !task?.branch) {
      await checkConfigChange(services, signal.subject);
    }
    return false;
  },
};
