import type { Progress } from "./decide.ts";
import type { Effect } from "./effects.ts";
import type { RunRequest } from "./run.ts";
import type { TaskContext } from "./step.ts";
import { orWait } from "./walk.ts";

/** Work beside the pipeline, such as answering a question. It changes nothing of where the task stands. */
export interface Aside {
  /** The step that its runs are filed under. */
  name: string;
  runs?: RunRequest[];
  awaits?: string[];
  effects?: Effect[];
}

declare module "./step.ts" {
  interface Policy {
    /** Without `steps`, nothing new may begin, and it says only which of its runs it still wants. */
    aside?(task: TaskContext, steps: StepState[] | undefined): Aside | undefined;
  }
}

export function withAsides(task: TaskContext, progress: Progress): Progress {
  const { step, steps, effects } = progress;
  const isTakingNotes = step === "" && effects.length > 0;
  const given = task.task.switch || isTakingNotes ? undefined : steps;
  const asides = task.features.flatMap((feature) => {
    const aside = orWait(() => feature.aside?.(task, given));
    return (aside && "kind" in aside ? feature.aside?.(task, undefined) : aside) ?? [];
  });
  const own = asides.flatMap((aside) => aside.effects ?? []);
  const awaited = task.task.switch?.state === "killed" ? [] : asides.flatMap(({ awaits = [] }) => awaits);
  return {
    ...progress,
    // What is about to be recorded may change what a step's run should be given.
    runs: [
      ...(own.some(({ kind }) => kind === "record") ? [] : progress.runs),
      ...asides.flatMap(({ name, runs = [] }) => (runs.length > 0 ? { step: name, requests: runs } : [])),
    ],
    effects: [...own, ...effects],
    cancel: progress.cancel.filter((id) => !awaited.includes(id)),
  };
}
