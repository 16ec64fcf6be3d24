import { digest } from "../../digest.ts";
import type { Progress } from "../../engine/decide.ts";
import type { Run } from "../../engine/run.ts";
import type { Policies } from "../../engine/step.ts";
import type { Phase, TaskView } from "../../store/tasks.ts";

// Where a task's time goes. It is counted where the task comes to rest, so the brief waits of one visit leave no trace.

type Rest = Pick<Progress, "step" | "verdict">;

/** Of gates that work side by side, the one that the task stands at is what it waits for. */
export function phaseOf({ step, verdict }: Rest, { runs, features }: { runs: Run[]; features: Policies }): Phase {
  if (verdict.kind === "escalate" || "needs" in verdict) return "people";
  const awaited = runs.filter(({ id }) => verdict.awaits?.includes(id));
  if (awaited.length > 0) return awaited.some(({ status }) => status !== "queued") ? "agents" : "queue";
  // Only CI is bound to one commit, but for the merge itself.
  const gate = features.flatMap(({ steps = [] }) => steps).find(({ name }) => name === step);
  return gate?.reads.includes("head") && !gate.last ? "ci" : "queue";
}

/** Closes the phase that was running. */
export function enterPhase({ time }: TaskView, phase: Phase, now: number): TaskView["time"] {
  if (!time) return undefined;
  const spent = (time.spent[time.phase] ?? 0) + Math.max(0, now - time.since);
  return { phase, since: now, spent: { ...time.spent, [time.phase]: spent } };
}

/** What changes in the view when the task rests here. */
export function timesAtRest(view: TaskView, given: Rest & { phase: Phase; now: number; lastMoved?: number }): TaskView {
  const { step, verdict, phase, now, lastMoved = now } = given;
  const key = digest(step, verdict.kind === "escalate" ? verdict.cause : verdict.reason);
  return {
    ...(view.time && view.time.phase !== phase && { time: enterPhase(view, phase, now) }),
    ...(!verdict.heldBy && view.since?.key !== key && { since: { key, at: lastMoved } }),
  };
}
