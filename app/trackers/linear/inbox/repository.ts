import { commandKey } from "../../../runtime/commands/receive.ts";
import type { Origin, Start } from "../../../runtime/inbox/signal.ts";
import { startWork } from "../../../runtime/inbox/start.ts";
import type { Services } from "../../../runtime/services.ts";
import { authoriseStart, trackerFor } from "../../../runtime/trackers.ts";
import { record } from "../../../store/ledger.ts";
import { findRepositoryByName, type RepositoryRef, repositoryOf, saveRepository } from "../../../store/repositories.ts";
import type { Task } from "../../../store/tasks.ts";
import { code } from "../../../text/inert.ts";
import { bullets, paragraphs } from "../../../text/words.ts";
import type { Comment } from "../../tracker.ts";
import { repositoriesFor } from "../ticket.ts";
import { linearOf } from "../workspace.ts";

/** Undefined for a ticket that is gone, or that the operator sends to no repository. */
export async function ticketOrigin(
  services: Services,
  { issueId, task }: { issueId: string; task: Task | undefined },
): Promise<Origin | undefined> {
  const at = async (repo: RepositoryRef): Promise<Origin> => ({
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

async function installedRepository({ db, github, clock }: Services, fullName: string): Promise<RepositoryRef> {
  if (!(await findRepositoryByName(db, fullName))) {
    for (const repo of await github.installedRepositories()) await saveRepository(db, repo, clock.now());
  }
  const repo = await findRepositoryByName(db, fullName);
  if (!repo) throw new Error(`LINEAR_REPOSITORIES names ${fullName}, but the App is not installed there.`);
  return repo;
}

/** The one repository that the words name: in full, or by its short name with nothing else. */
export function chosenIn(text: string, choices: string[]): string | undefined {
  const words = (text.toLowerCase().match(/[\w./-]+/g) ?? []).map((word) => word.replace(/\.$/, ""));
  const named = choices.filter((name) => {
    const full = name.toLowerCase();
    return words.includes(full) || (words.length === 1 && full.split("/")[1] === words[0]);
  });
  return named.length === 1 ? named[0] : undefined;
}

/** Returns whether the comment answered the question of which repository a ticket is for. */
export async function takeChoice(services: Services, origin: Origin, comment: Comment): Promise<boolean> {
  const { db, clock } = services;
  const chosen = chosenIn(comment.body, origin.choices ?? []);
  const start = chosen && (await pendingStart(services, origin.issue_ref));
  if (!start || !(await authoriseStart(services, { ...origin, person: comment.author }))) return false;
  const repo = await installedRepository(services, chosen);
  const taskId = await startWork(services, { ...origin, repo_id: repo.id, choices: [] }, start);
  // The same words may come again as a prompt, and must not steer the task that they started.
  if (taskId)
    await record(db, { taskId, key: commandKey("linear", comment), fact: { kind: "done" }, now: clock.now() });
  return true;
}

export async function askForRepository(services: Services, origin: Origin, start: Start): Promise<undefined> {
  const { api, issue_ref: issue_id, choices = [] } = origin;
  const pending = { start: JSON.stringify(start) };
  await services.db
    .insertInto("linear_questions")
    .values({ issue_id, ...pending })
    .onConflict((conflict) => conflict.column("issue_id").doUpdateSet(pending))
    .execute();
  const body = paragraphs("**Which repository is this ticket for?** Reply with its name.", bullets(choices.map(code)));
  const buttons = choices.map((name) => ({ label: name, value: name }));
  await trackerFor(services, api, origin).post(`repository:${start.trigger}`, body, {
    type: "elicitation",
    choices: buttons,
  });
  return undefined;
}

/** The start that waits to be told the ticket's repository, if there is one. */
export async function pendingStart({ db }: Services, issueId: string): Promise<Start | undefined> {
  const row = await db
    .selectFrom("linear_questions")
    .select("start")
    .where("issue_id", "=", issueId)
    .executeTakeFirst();
  return row && JSON.parse(row.start);
}
