import { type CommitKind, type Entry, landKey, recorded } from "./ledger.ts";
import type { Run } from "./run.ts";
import { firstOf, type StepContext } from "./step.ts";
import { doing, type Verdict } from "./verdict.ts";

export function hasLanded(ledger: Entry[], run: Run): boolean {
  const merges = run.request.merge !== undefined && run.status === "succeeded";
  return (run.changedFiles === 0 && !merges) || recorded(ledger, landKey(run));
}

/** A wait until what the run changed is on the branch. */
export function untilLanded(
  context: StepContext,
  run: Run<{ summary: string }>,
  made: CommitKind,
): Verdict | undefined {
  if (hasLanded(context.ledger, run)) return undefined;
  const message = commitMessageFor(context, made, run);
  return doing(`Committing the ${run.request.role}'s changes.`, [
    { kind: "commit", key: landKey(run), run: run.id, made, message },
  ]);
}

/** What a run had done when it escalated or was stopped goes on the branch, for its next run or for a person. */
export function keepUnfinished(context: StepContext, run: Run): Verdict | undefined {
  return untilLanded(context, { ...run, result: { summary: "Keep unfinished work" } }, "work");
}

/** Whether a path names a Markdown file in the lessons folder, the only place where a retro may write. */
export function isLessonPath(path: string, folder: string): boolean {
  const within = path.slice(folder.length + 1).split("/");
  const isPlain = within.every((segment) => /^[^.\\\p{Cc}][^\\\p{Cc}]*$/u.test(segment));
  return isPlain && path.startsWith(`${folder}/`) && path.endsWith(".md");
}

export function commitMessageFor(context: StepContext, made: CommitKind, run?: Run<{ summary: string }>): string {
  return firstOf(context.features, (feature) => feature.commitMessage?.(context, made, run)) ?? context.issue.title;
}
