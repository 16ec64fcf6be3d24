import { commitMessage } from "../reports/pull-request.ts";
import type { CommitKind } from "./ledger.ts";
import type { Run } from "./run.ts";
import { type StepContext, untilDone } from "./step.ts";
import type { Verdict } from "./verdict.ts";

/** A wait until what the run changed is on the branch. */
export function untilLanded(
  context: StepContext,
  run: Run<{ summary: string }>,
  made: CommitKind,
): Verdict | undefined {
  if (run.changedFiles === 0) return undefined;
  const message = commitMessage({ summary: run.result.summary, fallback: context.issue.title });
  return untilDone(context, `Committing the ${run.request.role}'s changes.`, [
    { kind: "commit", key: `land:${run.id}`, run: run.id, made, message },
  ]);
}
