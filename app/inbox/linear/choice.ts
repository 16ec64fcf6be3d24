import { authoriseStart } from "../../commands/authority.ts";
import { commandKey, type Venue } from "../../commands/receive.ts";
import type { Services } from "../../services.ts";
import { record } from "../../store/ledger.ts";
import type { Comment } from "../../trackers/tracker.ts";
import { pendingStart, startWork } from "../start.ts";
import { installedRepository } from "./venue.ts";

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
export async function takeChoice(services: Services, venue: Venue, comment: Comment): Promise<boolean> {
  const { db, clock } = services;
  const chosen = chosenIn(comment.body, venue.choices ?? []);
  const start = chosen && (await pendingStart(services, venue.issue_ref));
  if (!start || !(await authoriseStart(services, { ...venue, person: comment.author }))) return false;
  const repo = await installedRepository(services, chosen);
  const taskId = await startWork(services, { ...venue, repo_id: repo.id, choices: [] }, start);
  // The same words may come again as a prompt, and must not steer the task that they started.
  if (taskId)
    await record(db, { taskId, key: commandKey("linear", comment), fact: { kind: "done" }, now: clock.now() });
  return true;
}
