import { HOUR, MINUTE } from "../../clock.ts";
import { entries, epochOf } from "../../engine/ledger.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { doing, RETRY, type Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { count } from "../../text/words.ts";
import { noteQueue } from "./queue-notes.ts";
import type { Past, QueueState, Stall } from "./types.ts";

// Other people's commits can reach the base faster than CI runs. A change that has lost that race may land past them if
// they are unrelated. Where it may not, the queue stalls: it spends no more CI until the base has been quiet.

/** With slow CI, `updates_per_turn` lost races would take hours to tell anyone of. */
const LOSING_MS = 25 * MINUTE;
/** It doubles with each further lost race, so that a base which never rests for a whole run costs few. */
const QUIET_MS = 20 * MINUTE;
const LOOK_MS = 10 * MINUTE;
/** Stalls that are closer together than this are one, and are told once. */
const APART_MS = 24 * HOUR;

const USE_QUEUE = "Turn on GitHub's merge queue for the branch, so that people's merges wait their turn too";

/** With no `remedy`, it is not a race that was lost: the queue itself has moved on. */
type Obstacle = { obstacle: string; remedy?: string };

interface Tested {
  /** The base as CI had it, and the commit that passed. */
  base: string;
  whole: string;
  /** In a train: its commit just before this pull request, and those that are in that commit. */
  before: string;
  ahead: { number: number; head: string }[];
}

/** Whether the pull request may land on the base as it is now. */
export function judgeArrivals(context: StepContext, tested: Tested): Obstacle | { past: Past } {
  const { repo, see } = context;
  const arrivals = see("arrivals", tested.base, repo.sha);
  if (!arrivals)
    return { obstacle: "It was rewritten, or has too many new commits to compare.", remedy: `${USE_QUEUE}.` };
  const within = (these: Tested["ahead"], those: Tested["ahead"]) =>
    these.every((one) => those.some(({ number, head }) => number === one.number && head === one.head));
  if (!within(arrivals.own, tested.ahead) || !within(tested.ahead, arrivals.own))
    return { obstacle: "Legion's own changes land only as they were tested together." };
  return obstacleTo(context, tested) ?? { past: { tested_base: tested.base, commits: arrivals.others } };
}

function obstacleTo({ config, repo, see }: StepContext, tested: Omit<Tested, "ahead">): Required<Obstacle> | undefined {
  if (see("mustBeUpToDate"))
    return {
      obstacle: "The branch requires pull requests to be up to date.",
      remedy: `${USE_QUEUE}, or drop that rule.`,
    };
  if (!config.merge.land_past_unrelated)
    return {
      obstacle: "The config forbids landing past other commits.",
      remedy: `${USE_QUEUE}, or set \`merge.land_past_unrelated: true\`.`,
    };
  const relation = see("relation", tested.base, tested.whole, tested.before, repo.sha);
  return relation
    ? { obstacle: `The new commits and the change are related. ${relation}`, remedy: `${USE_QUEUE}.` }
    : undefined;
}

/** What the queue is to remember of it. */
export function lostRace(context: StepContext, race: { tested: string; base: string } & Obstacle): QueueState {
  const { config, repo, now, see } = context;
  const lost = [...(see("queue").lost ?? []), { tested: race.tested, at: now }];
  const beyond = lost.length - config.merge.updates_per_turn;
  if (beyond < 0 && now - (lost[0]?.at ?? now) < LOSING_MS) return { lost };
  const quietMs = QUIET_MS * 2 ** Math.max(beyond, 0);
  return { lost, stalled: { at: now, from: race.base, tip: repo.sha, since: now, quietMs } };
}

/** While the queue is stalled, a change that the commits since then would have beaten too waits outside it. */
export function awaitQuiet(context: StepContext): Verdict | undefined {
  const { repo, ledger, now, see } = context;
  const { stalled } = see("queue");
  if (!stalled || !see("behind")) return undefined;
  const base = see("mergeBase");
  const found = obstacleTo(context, { base, whole: pullOf(context).head, before: stalled.from });
  if (!found) return undefined;

  const key = `stalled:${stalled.at}`;
  const noted = entries(ledger, "stalled").find((entry) => entry.key === key);
  const goOn = (change: QueueState) => doing("Trying again to land.", [noteQueue({ stalled: undefined, ...change })]);
  if (noted && noted.epoch < epochOf(ledger)) return goOn({ lost: undefined });
  if (stalled.tip !== repo.sha)
    return doing("Noting that the base has moved.", [
      noteQueue({ stalled: { ...stalled, tip: repo.sha, since: now } }),
    ]);
  if (now - stalled.since >= stalled.quietMs) return goOn({});
  return (
    untilDone(context, "Noting that the queue has stalled.", [
      { kind: "record", key, fact: { kind: "stalled", epoch: epochOf(ledger) } },
    ]) ?? tellOnce(context, stalled, found)
  );
}

function tellOnce(context: StepContext, stalled: Stall, { obstacle, remedy: cure }: Required<Obstacle>): Verdict {
  const { repo, ledger, task, now, see } = context;
  const { told } = see("queue");
  const { number } = pullOf(context);
  if (!told || now - told.last > APART_MS)
    return doing("Noting that the queue has stalled.", [noteQueue({ told: { pull: number, first: now, last: now } })]);
  if (now - told.last > HOUR)
    return doing("Noting that the queue has stalled.", [noteQueue({ told: { ...told, last: now } })]);

  const quiet = count(stalled.quietMs / MINUTE, "minute");
  const reason = `${code(repo.base)} keeps moving faster than CI runs. ${obstacle} Legion spends no more CI on pull requests that cannot land, until ${code(repo.base)} has been quiet for ${quiet}.`;
  const remedy = `${cure} Or say ${RETRY} at a quieter time.`;
  const againInMs = Math.min(LOOK_MS, stalled.since + stalled.quietMs - now);
  if (told.pull !== number)
    return { kind: "wait", needs: "person", reason: `${reason} This was raised for #${told.pull}.`, remedy, againInMs };
  const starter = entries(ledger, "start")[0]?.by ?? "";
  const mention = task.service === "github" && /^[\w-]+$/.test(starter) ? `@${starter}: ` : "";
  return { kind: "escalate", cause: `busy-base:${told.first}`, reason: mention + reason, remedy, againInMs };
}
