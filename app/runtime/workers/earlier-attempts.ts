import { loadJournal } from "../../store/ledger.ts";
import type { Db } from "../../store/schema.ts";
import { earlierTasks, type Task } from "../../store/tasks.ts";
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

/** What the earlier tasks left in their journals, oldest first. One that merged closed the matter. */
export async function notesFor(db: Db, task: Task): Promise<AttemptNote[]> {
  if (task.attempt === 1) return [];

  const notes: AttemptNote[] = [];
  for (const attempt of await earlierTasks(db, task, MOST_ATTEMPTS)) {
    if (attempt.state === "merged") break;
    const journal = await loadJournal(db, attempt.id);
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
