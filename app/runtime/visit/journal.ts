import type { Progress } from "../../engine/decide.ts";
import type { StepSummary, Verdict } from "../../engine/verdict.ts";
import { addToJournal, loadJournal } from "../../store/ledger.ts";
import { historyOf } from "../../store/switches.ts";
import type { Standing } from "../../store/tasks.ts";
import { code } from "../../text/inert.ts";
import { type Held, updateTask, type Visit } from "./context.ts";

function standingOf(step: string, verdict: Verdict): Standing {
  const waitsFor = "needs" in verdict ? verdict.needs : undefined;
  const { kind, reason, remedy, picture, heldBy, elsewhere } = verdict;
  const takesAnswer = verdict.kind === "escalate" ? verdict.takesAnswer : undefined;
  const needs = kind === "escalate" ? "person" : waitsFor;
  return { step, kind, reason, remedy, picture, takesAnswer, needs, heldBy, elsewhere };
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
  const interrupted =
    before.standing?.heldBy || before.standing?.reason === standing.reason ? before.beforeHold : before.standing;
  const view = {
    standing,
    steps: (held && before.steps) || summaries,
    beforeHold: standing.heldBy ? interrupted : undefined,
  };
  if (JSON.stringify({ ...before, ...view }) === JSON.stringify(before)) return;

  const passed = summaries.flatMap(({ name, kind, reason }) =>
    kind && reason && name !== step ? [{ step: name, kind, reason }] : [],
  );
  const lifted = standing.heldBy ? undefined : before.standing?.heldBy;
  const resumed = lifted ? await resumption(visit, lifted) : [];
  await journal(visit, [...resumed, ...passed, ...(verdict.kind === "redo" || verdict.notable ? [standing] : [])]);
  await updateTask(visit, { view });
}

/** A broken config speaks before a switch does, so the switch may still be on. */
async function resumption({ db }: Visit, scope: string) {
  const { resumedBy } = await historyOf(db, scope);
  return resumedBy ? [{ step: "", kind: "run", reason: `${code(resumedBy)} resumed the work.` } as const] : [];
}

/** A line is left out if it repeats the last word on its step, as when a walk passes the same step again. */
export async function journal(
  { db, lease, clock, log }: Held,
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
