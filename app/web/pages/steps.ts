import { entries } from "../../engine/ledger.ts";
import { isActive } from "../../engine/run.ts";
import type { Detail } from "../data/detail.ts";
import type { ShownTask } from "../data/tasks.ts";
import { type Status, statusOf, verdictOf } from "./words.ts";

// The engine gives verdicts only as far as the step where a task stands. What the later ones have done is in its history.

export type ShownStep = ReturnType<typeof stepsOf>[number];

const BESIDE: Status = { tone: "busy", label: "Working side by side" };

/** The step that a task stands at takes the task's own status, which knows whether a person is needed. */
export function stepsOf(task: ShownTask, given: { atWork: string[]; earlier?(step: string): Earlier | undefined }) {
  return (task.view.steps ?? []).map((step) => {
    const current = task.state === "open" && step.name === task.work?.step;
    const beside = !current && !step.kind && given.atWork.includes(step.name);
    const earlier = current || beside || step.kind ? undefined : given.earlier?.(step.name);
    const status = current ? statusOf(task) : beside ? BESIDE : (earlier?.status ?? verdictOf(step.kind));
    // Under a switch, only a request to a person is still true.
    const standing = task.held && !task.work?.needs ? task.standing : task.work;
    const reason = current ? standing?.reason : (step.reason ?? earlier?.reason);
    return { ...step, current, beside, status, reason, reached: Boolean(current || beside || step.kind || earlier) };
  });
}

export function stepsInDetail(detail: Detail) {
  const atWork = detail.runs.filter((run) => isActive(run) && run.status !== "queued").map(({ step }) => step);
  return stepsOf(detail.task, { atWork, earlier: (step) => lastOf(step, detail) });
}

interface Earlier {
  status: Status;
  reason?: string;
}

/** The last thing that a step did. */
function lastOf(step: string, { task, journal, ledger, recordedAt, runs, expired }: Detail): Earlier | undefined {
  if (expired) return { status: { tone: "idle", label: "No longer on record" } };
  const again = task.state === "open" ? "; to be judged again" : "";
  const seen = (at: number | undefined, status: Status, reason?: string) => ({ at: at ?? 0, status, reason });
  const labels: Record<string, string> = { pass: `Passed earlier${again}`, skip: "Skipped earlier" };
  const history = [
    ...runs
      .filter((run) => run.step === step && run.startedAt)
      .map(({ status, endedAt }) => {
        const early =
          status === "succeeded" && task.state === "open"
            ? "Ran ahead of its turn"
            : "Ran, with no verdict that counted";
        return seen(endedAt, { tone: "idle", label: status === "cancelled" ? "Began, and was cancelled" : early });
      }),
    ...journal
      .filter((line) => line.step === step)
      .map(({ at, kind, reason }) =>
        kind === "redo"
          ? seen(at, { tone: "warn", label: `Sent the work back${again}` }, reason)
          : seen(at, { tone: "idle", label: labels[kind] ?? "Reached earlier" }, reason),
      ),
    ...entries(ledger, "return")
      .filter(({ from }) => from === step)
      .map(({ key, reason }) =>
        seen(recordedAt.get(key), { tone: "warn", label: `Sent the work back${again}` }, reason),
      ),
  ];
  return history.sort((one, other) => one.at - other.at).at(-1);
}
