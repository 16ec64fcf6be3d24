import { MINUTE } from "../../clock.ts";
import { hasWaited } from "../../engine/bounds.ts";
import type { Effect } from "../../engine/effects.ts";
import { entries, recorded } from "../../engine/ledger.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { doing, type Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { count } from "../../text/words.ts";
import { bringInBase } from "../checks/base.ts";
import { awaitQuiet, judgeArrivals, lostRace } from "./busy-base.ts";
import { hasGitHubQueue } from "./github-queue.ts";
import { clearToLand, noteQueue } from "./queue-notes.ts";
import { driveTrain, inTrain, startTrain } from "./train.ts";

// A long queue must not spend the rate limit that it needs to get shorter. So a merge does not change every status
// behind it, and those that wait seldom look: the one that comes to the front is woken.
const EXACT_PLACES = 3;
const QUEUED_POLL_MS = 30 * MINUTE;

/** GitHub goes on saying `blocked` for a moment after the last required check has passed. */
const BLOCKED_GRACE_MINUTES = 2;

/** Undefined once the pull request may merge: it is in front, and has been tested with everything merged before it. */
export function awaitTurn(context: StepContext): Verdict | undefined {
  const { task, see } = context;
  const stalled = awaitQuiet(context);
  if (stalled) return stalled;
  if (task.queuePlace === undefined) return doing("Joining the merge queue.", [{ kind: "joinQueue", key: "queue" }]);
  if (task.queuePlace > 0) return waitInQueue(context, task.queuePlace);
  const unknown = awaitGitHub(context);
  if (unknown || !see("behind")) return unknown;
  // GitHub's queue makes a merge of its own, so it is given only a head that holds the base.
  if (hasGitHubQueue(context)) return bringInBase(context);
  const { train } = see("queue");
  return train ? driveTrain(context, train) : catchUp(context);
}

function waitInQueue(context: StepContext, place: number): Verdict {
  const { train } = context.see("queue");
  const remedy = "See what holds up the pull requests ahead of it.";
  const deadline = { key: `queue:${place}`, minutes: 240, remedy, pollMs: QUEUED_POLL_MS };
  if (train && "pull" in train && train.cars.some(({ head }) => head === pullOf(context).head))
    return { kind: "wait", reason: inTrain(train), deadline };
  const ahead = place > EXACT_PLACES ? `more than ${EXACT_PLACES} others` : count(place, "other");
  return { kind: "wait", reason: `In the merge queue, behind ${ahead}.`, deadline };
}

/** For a head that is behind. If Legion has just brought in the base, it has lost the race with CI. */
function catchUp(context: StepContext): Verdict | undefined {
  const { ledger, see } = context;
  const { head } = pullOf(context);
  const raced = entries(ledger, "commit").some(({ sha, made }) => sha === head && made === "base-merge");
  if (raced) {
    const base = see("mergeBase");
    const arrived = judgeArrivals(context, { base, whole: head, before: base, ahead: [] });
    if ("past" in arrived) return clearToLand(context, arrived);
    const key = `lost:${head}`;
    if (arrived.remedy && !recorded(ledger, key)) {
      const known = see("queue").lost?.some(({ tested }) => tested === head);
      const effects: Effect[] = [
        ...(known ? [] : [noteQueue(lostRace(context, { tested: head, base, ...arrived }))]),
        { kind: "record", key, fact: { kind: "done" } },
      ];
      return { ...doing(`${code(context.repo.base)} moved while CI ran. ${arrived.obstacle}`, effects), notable: true };
    }
  }
  return startTrain(context) ?? bringInBase(context);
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
    effects: holdsUpOthers
      ? [{ kind: "giveWay", key: `gave-way:${entries(context.ledger, "gaveWay").length}`, why: "rule" }]
      : [],
  };
}

export function awaitGitHub(context: StepContext): Verdict | undefined {
  const { mergeable, head } = pullOf(context);
  if (mergeable !== null) return undefined;
  const deadline = { key: `unknown:${head}`, minutes: 30, remedy: "Check GitHub's status.", pollMs: 100 };
  return { kind: "wait", reason: "GitHub is working out whether it can be merged.", deadline };
}
