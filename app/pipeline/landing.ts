import { commitMessage } from "../reports/pull-request.ts";
import { type CommitKind, type Entry, recorded } from "./ledger.ts";
import type { Run } from "./run.ts";
import type { StepContext } from "./step.ts";
import { doing, type Verdict } from "./verdict.ts";

export function hasLanded(ledger: Entry[], run: Run): boolean {
  return run.changedFiles === 0 || recorded(ledger, `land:${run.id}`);
}

/** A wait until what the run changed is on the branch. */
export function untilLanded(
  context: StepContext,
  run: Run<{ summary: string }>,
  made: CommitKind,
): Verdict | undefined {
  if (hasLanded(context.ledger, run)) return undefined;
  const message = commitMessage({ summary: run.result.summary, fallback: context.issue.title });
  return doing(`Committing the ${run.request.role}'s changes.`, [
    { kind: "commit", key: `land:${run.id}`, run: run.id, made, message },
  ]);
}
