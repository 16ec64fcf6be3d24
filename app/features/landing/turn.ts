import { MINUTE } from "../../clock.ts";
import { hasWaited } from "../../engine/bounds.ts";
import type { Effect } from "../../engine/effects.ts";
import { entries } from "../../engine/ledger.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { doing, type Verdict } from "../../engine/verdict.ts";
import { count } from "../../text/words.ts";
import { baseUpdates, bringInBase, keepsMoving, outOfTurns, sinceFreshStart } from "../checks/base.ts";

// A long queue must not spend the rate limit that it needs to get shorter. So a merge does not change every status
// behind it, and those that wait seldom look: the one that comes to the front is woken.
const EXACT_PLACES = 3;
const QUEUED_POLL_MS = 30 * MINUTE;

/** GitHub goes on saying `blocked` for a moment after the last required check has passed. */
const BLOCKED_GRACE_MINUTES = 2;

function giveWay({ ledger }: StepContext, why: "base" | "rule"): Effect {
  return { kind: "giveWay", key: `gave-way:${entries(ledger, "gaveWay").length}`, why };
}

/** One at a time per base, so that each is checked together with everything merged before it. */
export function awaitTurn(context: StepContext): Verdict | undefined {
  const { task, ledger, config } = context;
  const updates = baseUpdates(ledger);
  const turns = 1 + entries(sinceFreshStart(ledger), "gaveWay").filter(({ why }) => why === "base").length;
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
