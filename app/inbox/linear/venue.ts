import type { Venue } from "../../commands/receive.ts";
import { repositoriesFor } from "../../linear/repositories.ts";
import { linearOf, type Services } from "../../services.ts";
import { findRepositoryByName, type RepositoryRef, repositoryOf, saveRepository } from "../../store/repositories.ts";
import type { Task } from "../../store/tasks.ts";

/** Undefined for a ticket that is gone, or that the operator sends to no repository. */
export async function ticketVenue(
  services: Services,
  { issueId, task }: { issueId: string; task: Task | undefined },
): Promise<Venue | undefined> {
  const at = async (repo: RepositoryRef): Promise<Venue> => ({
    api: await services.github.repo(repo),
    service: "linear",
    repo_id: repo.id,
    issue_ref: issueId,
    onPull: false,
  });
  // A sub-issue that Legion made stays with its parent's repository.
  if (task?.state === "open" || task?.parent_id) return at(await repositoryOf(services.db, task));
  const ticket = await linearOf(services).locate(issueId);
  const choices = ticket ? repositoriesFor(ticket, services.settings.linear?.repositories ?? {}) : [];
  const [first] = choices;
  if (!first) return undefined;
  return { ...(await at(await installedRepository(services, first))), choices };
}

export async function installedRepository({ db, github, clock }: Services, fullName: string): Promise<RepositoryRef> {
  if (!(await findRepositoryByName(db, fullName))) {
    for (const repo of await github.installedRepositories()) await saveRepository(db, repo, clock.now());
  }
  const repo = await findRepositoryByName(db, fullName);
  if (!repo) throw new Error(`LINEAR_REPOSITORIES names ${fullName}, but the App is not installed there.`);
  return repo;
}
