import { commitMessageFor } from "../../engine/commits.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { doing, RETRY, type Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { count } from "../../text/words.ts";

const MOST_TURNS = 3;

/** What has happened since the change itself last changed, or a person said to go on. */
function sinceFreshStart(ledger: Entry[]): Entry[] {
  const isFreshStart = (entry: Entry) =>
    entry.kind === "landed" || (entry.kind === "command" && entry.name === "retry");
  return ledger.slice(ledger.findLastIndex(isFreshStart) + 1);
}

function baseUpdates(ledger: Entry[]): number {
  return entries(sinceFreshStart(ledger), "commit").filter(({ made }) => made === "base-merge").length;
}

function keepsMoving(context: StepContext): string {
  const times = count(baseUpdates(context.ledger), "time");
  return `${code(pullOf(context).base)} keeps moving: it was brought in ${times}, and moved on before the checks were done.`;
}

function outOfTurns(context: StepContext): Verdict | undefined {
  const updates = baseUpdates(context.ledger);
  if (updates < MOST_TURNS * context.config.merge.updates_per_turn || !context.see("behind")) return undefined;
  const remedy = `Say ${RETRY} at a quieter time, or turn on GitHub's merge queue for the branch.`;
  return { kind: "escalate", cause: "moving", reason: keepsMoving(context), remedy };
}

export function bringInBase(context: StepContext): Verdict {
  const { repo, ledger } = context;
  const { head, base } = pullOf(context);
  const key = `update:${entries(ledger, "seen").length}:${repo.sha}`;
  return (
    outOfTurns(context) ??
    doing(`Bringing in the latest ${code(base)}, so that the checks judge what will land.`, [
      { kind: "updateBranch", key, sha: head, base: repo.sha, message: commitMessageFor(context, "base-merge") },
    ])
  );
}
