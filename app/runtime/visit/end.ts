import type { End } from "../../engine/decide.ts";
import { isActive } from "../../engine/run.ts";
import { branchTip } from "../../github/repository.ts";
import { retireJobs } from "../../store/jobs.ts";
import { recordOutcome } from "../../store/outcomes.ts";
import { dropChanges } from "../../store/runs.ts";
import { taskIds } from "../../store/tasks.ts";
import { perform } from "../effects/outbox.ts";
import type { Outcome } from "./advance.ts";
import { updateTask, type Visit } from "./context.ts";
import { journal } from "./journal.ts";
import { cancelRuns, giveWay, passOnFreeWorkers } from "./runs.ts";
import { show } from "./show.ts";
import { enterPhase } from "./times.ts";
import { watchJobs } from "./watch-jobs.ts";

declare module "../../engine/ledger.ts" {
  interface Facts {
    /** The task was stopped by something that a person can undo. */
    interrupted: { by: "issue" | "label" | "pull" };
  }
}

/** The state is saved last, so that a crash on the way has all of this done again. Returns when to look again. */
export async function end(
  visit: Visit,
  outcome: Outcome,
  { state, reason, effects }: End,
): Promise<number | undefined> {
  const { api, task, lease, clock } = visit;
  const { runs } = outcome.snapshot;
  if (outcome.snapshot.pull?.state !== "merged")
    await perform(visit, { kind: "record", key: "ending", fact: { kind: "ending", state, reason } }, outcome);
  await cancelRuns(
    visit,
    runs.filter(isActive).map((run) => run.id),
  );
  await retireJobs(visit.db, { task_id: task.id, now: clock.now() });
  visit.jobNews.emit(String(task.id));
  await watchJobs(visit);
  await giveWay(visit);
  await passOnFreeWorkers(visit, outcome);
  for (const effect of effects) await perform(visit, effect, outcome);

  const hasBranch =
    state === "cancelled" && outcome.snapshot.head && task.branch && (await branchTip(api, task.branch));
  const kept = hasBranch ? ` The work so far is on the branch \`${task.branch}\`.` : "";
  const canGoOn = effects.some((effect) => effect.kind === "record" && effect.fact.kind === "interrupted");
  const undo = canGoOn ? "Undo that, and Legion goes on where it was. " : "";
  const remedy = state === "cancelled" ? `${undo}\`/legion start\` on the open issue begins afresh.${kept}` : undefined;
  const standing = { step: "", kind: state === "cancelled" ? "skip" : "pass", reason, remedy } as const;
  const steps = task.view.steps?.map((step) => {
    if (step.kind === undefined || step.kind === "pass" || step.kind === "skip") return step;
    return state === "merged" && step === task.view.steps?.at(-1) ? { ...step, ...standing } : { name: step.name };
  });
  await journal(visit, [standing]);
  await updateTask(visit, { view: { standing, steps, waiting: undefined, stuck: undefined, beforeHold: undefined } });
  await show(visit, outcome, state);
  // A task that goes on may have a result still to commit.
  if (!canGoOn) await lease.write((trx) => dropChanges(trx, task.id));
  const now = clock.now();
  // If a person takes the stop back, the time in between was spent waiting for them.
  await updateTask(visit, { state, ended_at: now, blocked: 0, view: { time: enterPhase(task.view, "people", now) } });
  await recordOutcome(visit.db, task, visit.features);
  // Legion takes no notice of its own events, so what this issue blocked would not hear that it has closed.
  await visit.wake(await taskIds(visit.db, { blocked: 1, repo_id: task.repo_id }));
  return task.view.endUnshown ? 0 : undefined;
}
