import type { Venue } from "../commands/receive.ts";
import type { Fact } from "../pipeline/ledger.ts";
import { type Services, trackerFor } from "../services.ts";
import { startTask } from "../store/tasks.ts";
import { code } from "../text/inert.ts";
import { bullets, paragraphs } from "../text/words.ts";

export interface Start {
  trigger: string;
  fact: Fact<"start">;
}

/** Starts the issue's task, or asks first where a ticket could go to several repositories. */
export async function startWork(services: Services, venue: Venue, start: Start): Promise<number | undefined> {
  const { db, clock } = services;
  const { service, issue_ref, repo_id, choices = [] } = venue;
  if (choices.length > 1) return askForRepository(services, venue, start);
  const id = await startTask(db, { issue: { service, issue_ref, repo_id }, ...start, now: clock.now() });
  if (service === "linear") await db.deleteFrom("linear_questions").where("issue_id", "=", issue_ref).execute();
  if (id) await services.wake([id]);
  return id;
}

async function askForRepository(services: Services, venue: Venue, start: Start): Promise<undefined> {
  const { api, issue_ref: issue_id, choices = [] } = venue;
  const pending = { start: JSON.stringify(start) };
  await services.db
    .insertInto("linear_questions")
    .values({ issue_id, ...pending })
    .onConflict((conflict) => conflict.column("issue_id").doUpdateSet(pending))
    .execute();
  const body = paragraphs("**Which repository is this ticket for?** Reply with its name.", bullets(choices.map(code)));
  const buttons = choices.map((name) => ({ label: name, value: name }));
  await trackerFor(services, api, venue).post(`repository:${start.trigger}`, body, {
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
