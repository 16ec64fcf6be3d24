import type { Db } from "../../store/schema.ts";
import { type Task, tasksOfIssue, toTask } from "../../store/tasks.ts";
import { clip } from "../../text/shorten.ts";

const MOST_ATTEMPTS = 3;
const MOST_TROUBLES = 4;
const CHARACTERS = 1000;

export interface AttemptNote {
  attempt: number;
  ended: string;
  /** What it was doing, or waiting for, just before. */
  stood_at?: string;
  /** Its last escalations, and the last times that its work was sent back. */
  troubles: string[];
  branch?: string;
}

/** What the issue's earlier tasks left in their journals, oldest first. One that merged closed the matter. */
export async function notesFor(db: Db, task: Task): Promise<AttemptNote[]> {
  if (task.attempt === 1) return [];
  const earlier = tasksOfIssue(db, task).selectAll().where("repo_id", "=", task.repo_id).where("id", "<", task.id);
  const notes: AttemptNote[] = [];
  for (const attempt of (await earlier.orderBy("id", "desc").limit(MOST_ATTEMPTS).execute()).map(toTask)) {
    if (attempt.state === "merged") break;
    const journal = await db
      .selectFrom("journal")
      .select(["step", "kind", "reason"])
      .where("task_id", "=", attempt.id)
      .orderBy("id")
      .execute();
    if (attempt.state !== "cancelled" && !journal.some(({ kind }) => kind === "escalate")) continue;
    const troubles = journal.filter(({ kind }) => kind === "escalate" || kind === "redo").slice(-MOST_TROUBLES);
    notes.unshift({
      attempt: attempt.attempt,
      ended: clip(attempt.view.standing?.reason ?? attempt.state, CHARACTERS),
      stood_at: journal.findLast(({ step }) => step)?.step,
      troubles: troubles.map(({ step, reason }) => clip(step ? `At ${step}: ${reason}` : reason, CHARACTERS)),
      branch: attempt.branch ?? undefined,
    });
  }
  return notes;
}
