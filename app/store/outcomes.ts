import { HOUR } from "../clock.ts";
import { type Entry, entries, pullAccess } from "../engine/ledger.ts";
import type { Policies } from "../engine/step.ts";
import { loadLedger } from "./ledger.ts";
import type { Db } from "./schema.ts";
import { spentOn } from "./spend.ts";
import { loadTask, PHASES, type Task } from "./tasks.ts";

// A few figures for each ended task, so that a report need not read its history, and still holds once that has expired.

/** Stands for people among the gates. */
export const PERSON = "person";

export const senderOf = ({ from, byPerson }: Entry<"return">): string => (byPerson ? PERSON : from);

/** A person sent the work back, steered it, answered an escalation in words, or changed the change. */
export function wasCorrected(ledger: Entry[], lastHead?: string | null): boolean {
  const own = entries(ledger, "commit");
  // A push that Legion built on at once was never the head that it saw.
  const heads = [
    ...entries(ledger, "seen").map(({ sha }) => sha),
    ...entries(ledger, "landed")
      .slice(1)
      .map(({ parent }) => parent),
    // Nor was one that a person pushed and merged while the task was held.
    ...(lastHead ? [lastHead] : []),
  ];
  const isSameChange = (head: string) =>
    entries(ledger, "content").some(({ sha, change }) => sha === head && change !== head);
  return (
    entries(ledger, "return").some((entry) => senderOf(entry) === PERSON) ||
    entries(ledger, "command").some(({ name }) => name === "steer" || name === "answer") ||
    heads.some((head) => !own.some(({ sha }) => sha === head) && !isSameChange(head))
  );
}

/** A gate that judged the task and found nothing has a zero. */
function catchesOf({ view }: Task, ledger: Entry[], features: Policies): string {
  const gates = features
    .flatMap(({ steps = [] }) => steps)
    .filter((step) => step.returns?.to === "change" && step.returns.rounds > 0);
  const passed = view.steps?.filter(({ name, kind }) => kind === "pass" && gates.some((gate) => gate.name === name));
  const senders = entries(ledger, "return").map(senderOf);
  const names = [...new Set([...(passed ?? []).map(({ name }) => name), ...senders])].sort();
  return JSON.stringify(names.map((name) => [name, senders.filter((sender) => sender === name).length]));
}

export async function recordOutcome(db: Db, task: Task, features: Policies): Promise<void> {
  const { id, repo_id, ended_at, view } = task;
  if (ended_at === null) return;
  // Every end is journalled, so a task with no journal has lost its history to retention.
  const isKept = await db.selectFrom("journal").select("id").where("task_id", "=", id).limit(1).executeTakeFirst();
  const ledger = await loadLedger(db, id);
  const spent = isKept && (await spentOn(db, [id]));
  const [agents_ms, ci_ms, queue_ms, people_ms] = PHASES.map((phase) =>
    view.time ? Math.round(view.time.spent[phase] ?? 0) : null,
  );
  const row = {
    ...{ task_id: id, repo_id, ended_at, usd: spent?.usd ?? null, runner_minutes: spent?.minutes ?? null },
    errand: Number(pullAccess(ledger) !== "own"),
    corrected: isKept ? Number(wasCorrected(ledger, task.head_sha)) : null,
    catches: isKept ? catchesOf(task, ledger, features) : null,
    ...{ agents_ms, ci_ms, queue_ms, people_ms },
  };
  await db
    .insertInto("outcomes")
    .values(row)
    .onConflict((conflict) => conflict.column("task_id").doUpdateSet(row))
    .execute();
}

/**
 * For the tasks that an earlier release ended, or whose visit crashed. Those that have just ended are done again, since
 * a cancelled worker may report its last cost late.
 */
export async function catchUpOnOutcomes(db: Db, { features, now }: { features: Policies; now: number }): Promise<void> {
  const due = await db
    .selectFrom("tasks")
    .leftJoin("outcomes", (join) => join.onRef("task_id", "=", "id").onRef("outcomes.ended_at", "=", "tasks.ended_at"))
    .select("id")
    .where("state", "!=", "open")
    .where((row) => row.or([row("task_id", "is", null), row("tasks.ended_at", ">", now - 2 * HOUR)]))
    .execute();
  for (const { id } of due) {
    await recordOutcome(db, await loadTask(db, id), features);
    await new Promise(setImmediate);
  }
}
