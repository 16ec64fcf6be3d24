import type { Progress } from "../../engine/decide.ts";
import type { StepSummary, Verdict } from "../../engine/verdict.ts";
import { addToJournal, loadJournal } from "../../store/ledger.ts";
import type { Standing } from "../../store/tasks.ts";
import { updateTask, type Visit } from "./context.ts";

function standingOf(step: string, verdict: Verdict): Standing {
  const waitsFor = "needs" in verdict ? verdict.needs : undefined;
  const { kind, reason, remedy, picture } = verdict;
  const takesAnswer = verdict.kind === "escalate" ? verdict.takesAnswer : undefined;
  return { step, kind, reason, remedy, picture, takesAnswer, needs: kind === "escalate" ? "person" : waitsFor };
}

/** Keeps the decision as the task's standing, and journals the steps that passed and any work that goes back. */
export async function noteProgress(
  visit: Visit,
  { step, verdict, steps }: Pick<Progress, "step" | "verdict" | "steps">,
): Promise<void> {
  const before = visit.task.view;
  const standing = standingOf(step, verdict);
  const summaries = steps.map(
    ({ name, required, verdict }): StepSummary => ({
      name,
      required,
      kind: verdict?.kind,
      reason: verdict?.reason,
      record: verdict && "record" in verdict ? verdict.record : undefined,
    }),
  );
  // A pause or a draft stops the walk before any step, and says nothing new about them.
  const held = steps.length > 0 && steps.every(({ verdict }) => !verdict);
  const view = { standing, steps: (held && before.steps) || summaries };
  if (JSON.stringify({ ...before, ...view }) === JSON.stringify(before)) return;

  const passed = summaries.flatMap(({ name, kind, reason }) =>
    kind && reason && name !== step ? [{ step: name, kind, reason }] : [],
  );
  await journal(visit, verdict.kind === "redo" || verdict.notable ? [...passed, standing] : passed);
  await updateTask(visit, { view });
}

/** A line is left out if it repeats the last word on its step, as when a walk passes the same step again. */
export async function journal(
  { db, lease, clock, log }: Visit,
  lines: Pick<Standing, "step" | "kind" | "reason">[],
): Promise<void> {
  if (lines.length === 0) return;
  // Only the task's holder writes its journal, so it can be read ahead of the write, which is seldom needed.
  const lastWords = new Map((await loadJournal(db, lease.taskId)).map(({ step, reason }) => [step, reason]));
  const rows = lines
    .filter(({ step, reason }) => lastWords.get(step) !== reason)
    .map(({ step, kind, reason }) => ({ task_id: lease.taskId, step, kind, reason, at: clock.now() }));
  if (rows.length === 0) return;
  await lease.write((trx) => addToJournal(trx, rows));
  for (const { step, kind } of rows) log.info({ step, kind }, "A task moved on");
}
