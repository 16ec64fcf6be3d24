import type { Fact } from "../../engine/ledger.ts";
import type { Given } from "../../features/spending/index.ts";
import { startTask } from "../../store/tasks.ts";
import { code } from "../../text/inert.ts";
import { visibleText } from "../../text/visible.ts";
import { bullets, paragraphs } from "../../text/words.ts";
import type { Origin } from "../commands/receive.ts";
import { type Services, trackerFor } from "../services.ts";

export interface Start {
  trigger: string;
  fact: Fact<"start">;
}

/** Starts the issue's task, or asks first where a ticket could go to several repositories. */
export async function startWork(services: Services, origin: Origin, start: Start): Promise<number | undefined> {
  const { db, clock } = services;
  const { service, issue_ref, repo_id, choices = [] } = origin;
  if (choices.length > 1) return askForRepository(services, origin, start);
  const id = await startTask(db, { issue: { service, issue_ref, repo_id }, ...start, now: clock.now() });
  if (service === "linear") await db.deleteFrom("linear_questions").where("issue_id", "=", issue_ref).execute();
  if (id) await services.wake([id]);
  return id;
}

async function askForRepository(services: Services, origin: Origin, start: Start): Promise<undefined> {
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

/** `review` or `fix` on a pull request that is not Legion's. On one that is, the command goes to its task. */
export async function startErrand({ db, clock, wake }: Services, given: Given): Promise<string | undefined> {
  const { origin, task, name, argument, by, comment } = given;
  const { api, service, repo_id, issue_ref } = origin;
  if (task?.state === "open")
    return task.pull_number && (task.branch || name === "review")
      ? undefined
      : "Legion is not ready for that here yet.";
  if (!origin.onPull) return `Say \`/legion ${name}\` on a pull request.`;

  const number = Number(issue_ref);
  const { data: pull } = await api.octokit.rest.pulls.get({ ...api.repo, pull_number: number });
  if (pull.state !== "open") return "This pull request is closed.";
  const fixes = name === "fix";
  // A fix runs `setup` and the code, with the repository's secrets in the job. A review runs neither.
  if (fixes && pull.head.repo?.id !== repo_id) {
    return "This pull request comes from a fork, whose code never runs beside this repository's secrets. `/legion review` is safe.";
  }
  const id = await startTask(db, {
    issue: { service, repo_id, issue_ref },
    trigger: `comment:${comment.id}`,
    fact: { kind: "start", trigger: "command", by, errand: fixes ? "fix" : "review", request: visibleText(argument) },
    adopts: { pull_number: number, branch: fixes ? pull.head.ref : null },
    now: clock.now(),
  });
  await wake(id ? [id] : []);
  return fixes ? "A worker will mend that and commit to this branch." : "The review is on its way.";
}
