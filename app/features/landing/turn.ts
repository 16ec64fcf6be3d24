import { MINUTE } from "../../clock.ts";
import type { Effect } from "../../engine/effects.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import { hasWaited, pullOf, type StepContext } from "../../engine/step.ts";
import { doing, RETRY, type Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { count } from "../../text/words.ts";
import { baseMergeMessage } from "../implement/messages.ts";

const MOST_TURNS = 3;

// A long queue must not spend the rate limit that it needs to get shorter. So a merge does not change every status
// behind it, and those that wait seldom look: the one that comes to the front is woken.
const EXACT_PLACES = 3;
const QUEUED_POLL_MS = 30 * MINUTE;

/** GitHub goes on saying `blocked` for a moment after the last required check has passed. */
const BLOCKED_GRACE_MINUTES = 2;

/** How often the branch has chased the base since its content last changed, or a person said to go on. */
function chase(ledger: Entry[]): { updates: number; turns: number } {
  const isFreshStart = (entry: Entry) =>
    entry.kind === "landed" || (entry.kind === "command" && entry.name === "retry");
  const recent = ledger.slice(ledger.findLastIndex(isFreshStart) + 1);
  return {
    updates: entries(recent, "commit").filter(({ made }) => made === "base-merge").length,
    turns: 1 + entries(recent, "gaveWay").filter(({ why }) => why === "base").length,
  };
}

function keepsMoving(context: StepContext): string {
  const times = count(chase(context.ledger).updates, "time");
  return `${code(pullOf(context).base)} keeps moving: it was brought in ${times}, and moved on before the checks were done.`;
}

function outOfTurns(context: StepContext): Verdict | undefined {
  const { updates } = chase(context.ledger);
  if (updates < MOST_TURNS * context.config.merge.updates_per_turn || !context.see("behind")) return undefined;
  const remedy = `Say ${RETRY} at a quieter time, or turn on GitHub's merge queue for the branch.`;
  return { kind: "escalate", cause: "moving", reason: keepsMoving(context), remedy };
}

function giveWay({ ledger }: StepContext, why: "base" | "rule"): Effect {
  return { kind: "giveWay", key: `gave-way:${entries(ledger, "gaveWay").length}`, why };
}

export function bringInBase(context: StepContext): Verdict {
  const { repo, ledger } = context;
  const { head, base } = pullOf(context);
  const key = `update:${entries(ledger, "seen").length}:${repo.sha}`;
  return (
    outOfTurns(context) ??
    doing(`Bringing in the latest ${code(base)}, so that the checks judge what will land.`, [
      { kind: "updateBranch", key, sha: head, base: repo.sha, message: baseMergeMessage(context) },
    ])
  );
}

/** One at a time per base, so that each is checked together with everything merged before it. */
export function awaitTurn(context: StepContext): Verdict | undefined {
  const { task, ledger, config } = context;
  const { updates, turns } = chase(ledger);
  const exhausted = outOfTurns(context);
  if (exhausted) return exhausted;
  if (task.queuePlace === undefined) return doing("Joining the merge queue.", [{ kind: "joinQueue", key: "queue" }]);
  if (task.queuePlace > 0) {
    const remedy = "See what holds up the pull requests ahead of it.";
    const deadline = { key: `queue:${task.queuePlace}`, minutes: 240, remedy, pollMs: QUEUED_POLL_MS };
    const ahead = task.queuePlace > EXACT_PLACES ? `more than ${EXACT_PLACES} others` : count(task.queuePlace, "other");
    const why = turns > 1 ? ` It gave way, as ${keepsMoving(context)}` : "";
    return { kind: "wait", reason: `In the merge queue, behind ${ahead}.${why}`, deadline };
  }
  const unknown = awaitGitHub(context);
  if (unknown || !context.see("behind")) return unknown;
  if (updates < turns * config.merge.updates_per_turn) return bringInBase(context);
  const reason = `Giving way to the next in the merge queue, as ${keepsMoving(context)}`;
  return { ...doing(reason, [giveWay(context, "base")]), notable: true };
}

export function awaitRules(context: StepContext): Verdict | undefined {
  const { blocked, head, url } = pullOf(context);
  if (!blocked) return undefined;
  const key = `blocked:${head}`;
  const remedy = `The merge box of ${url} says what is missing.`;
  const holdsUpOthers =
    context.task.queuePlace !== undefined && hasWaited(context, { key, minutes: BLOCKED_GRACE_MINUTES });
  return {
    kind: "wait",
    reason: "A rule of the branch blocks the merge. Other pull requests go ahead until it is met.",
    deadline: { key, minutes: context.config.checks.timeout_minutes, remedy, pollMs: 2000 },
    effects: holdsUpOthers ? [giveWay(context, "rule")] : [],
  };
}

export function awaitGitHub(context: StepContext): Verdict | undefined {
  const { mergeable, head } = pullOf(context);
  if (mergeable !== null) return undefined;
  const deadline = { key: `unknown:${head}`, minutes: 30, remedy: "Check GitHub's status.", pollMs: 100 };
  return { kind: "wait", reason: "GitHub is working out whether it can be merged.", deadline };
}
