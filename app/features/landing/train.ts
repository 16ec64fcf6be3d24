import { HOUR, MINUTE } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { hasWaited } from "../../engine/bounds.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { doing, type Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { paragraphs } from "../../text/words.ts";
import { causesOfSkips, harmlessSkips } from "../checks/not-run.ts";
import { judgeChecks, mayYetAppear, named, namesOf, requirementsOf } from "../checks/required.ts";
import type { Check } from "../checks/types.ts";
import { judgeArrivals, lostRace } from "./busy-base.ts";
import { clearToLand, noteQueue } from "./queue-notes.ts";
import { cutShort, pullList, trainLink } from "./train-wording.ts";
import type { Departed, QueueState, Train } from "./types.ts";

// A train is the base with several ready pull requests merged into it, under a pull request of its own so that CI runs.
// It is never merged. Once it passes, its members merge one by one, each onto the tree that the train had before it.

/** Trains that keep failing most likely fail for being trains, as with a check on the pull request's text. */
const MOST_FAILURES = 8;
const OFF_MS = 24 * HOUR;
const MEMBER_MINUTES = 5;
const NOT_READY = "One of its pull requests is no longer ready.";

/** For the task in front. Undefined if no train is to leave, and the pull request is to be tested alone. */
export function startTrain(context: StepContext): Verdict | undefined {
  const { config, repo, now, see } = context;
  const { members, suspects = [], stalled, off, trains = 0, noDrafts } = see("queue");
  const ready = members.filter((member) => member.ready);
  const suspected = ready.filter(({ task }) => suspects.includes(task));
  const halved = suspected[0] === ready[0] ? suspected.slice(0, Math.floor(suspected.length / 2)) : ready;
  const cars = halved.slice(0, config.merge.train_size).map(({ task, number, head }) => ({ task, number, head }));
  if (cars.length < 2 || stalled || cars[0]?.head !== pullOf(context).head) return undefined;
  if (see("mustBeUpToDate")) {
    const remedy = "Turn on GitHub's merge queue for the branch, or drop that rule";
    return advise(context, { why: "The branch requires pull requests to be up to date.", remedy });
  }
  if (off && now - off.at < OFF_MS) return advise(context, off);
  const branch = `${config.branch_prefix}train-${digest(repo.base, repo.sha, cars, trains).slice(0, 12)}`;
  const train = { branch, base: repo.sha, cars, draft: !noDrafts };
  return doing("Forming a merge train.", [noteQueue({ train, trains: trains + 1 })]);
}

/** Said once for the base, on the pull request that first met it. */
function advise(context: StepContext, { why, remedy }: { why: string; remedy: string }): Verdict | undefined {
  const { advised = [] } = context.see("queue");
  if (advised.includes(remedy)) return undefined;
  const body = paragraphs(
    `### Legion: pull requests land on ${code(context.repo.base)} one at a time`,
    `${why} So each waits for a CI run of its own.`,
    `**What would be faster:** ${remedy}, so that several are tested at once.`,
  );
  const reason = "Saying why there are no merge trains.";
  return (
    untilDone(context, reason, [{ kind: "comment", key: `no-trains:${digest(remedy)}`, thread: "pull", body }]) ??
    doing(reason, [noteQueue({ advised: [...advised, remedy] })])
  );
}

/** For the task in front. Undefined once it may merge. */
export function driveTrain(context: StepContext, train: Train): Verdict | undefined {
  const { members } = context.see("queue");
  const at = train.cars.findIndex(({ head, task }) => head === pullOf(context).head && task === members[0]?.task);
  // Its members move to the front of the queue only as it leaves.
  const isWhole = train.cars.slice(at).every(({ task, head }, place) => {
    const member = "pull" in train ? members[place] : members.find((one) => one.task === task);
    return member?.task === task && member.head === head;
  });
  if (at < 0 || !isWhole) return drop(train, { why: NOT_READY });
  if (!("pull" in train)) return doing("Forming a merge train.", [{ kind: "buildTrain", key: "build-train" }]);
  return (
    awaitChecks(context, train) ?? (at === 0 ? awaitMembers(context, train) : undefined) ?? land(context, train, at)
  );
}

/**
 * What passed is the whole train, so it starts to land only if all of it can. A member that has kept its place and is
 * not ready waits for something brief, such as a failed read, which is no reason to lose the run.
 */
function awaitMembers(context: StepContext, train: Departed): Verdict | undefined {
  const { members } = context.see("queue");
  const late = train.cars.filter((_car, place) => !members[place]?.ready);
  if (late.length === 0) return undefined;
  const key = `members:${train.branch}`;
  if (hasWaited(context, { key, minutes: MEMBER_MINUTES })) return drop(train, { why: NOT_READY });
  const deadline = { key, minutes: 30, remedy: `See ${train.pull.url}.` };
  const reason = `The merge train ${trainLink(train.pull)} has passed, and waits for ${pullList(late)}.`;
  return { kind: "wait", reason, deadline, againInMs: MINUTE / 2 };
}

function requiredOf({ config, see }: StepContext, { base, sha }: Departed) {
  const ofBranch = config.checks.from_branch_rules ? see("rules").checks : [];
  return requirementsOf({ config, ofBranch, touched: () => see("pathsBetween", base, sha) }).required;
}

function awaitChecks(context: StepContext, train: Departed): Verdict | undefined {
  const { config, now, see } = context;
  const required = requiredOf(context, train);
  const judged = judgeChecks(required, see("checks", train.sha));
  const red = [...judged.failed, ...judged.cancelled, ...causesOfSkips(context, judged)];
  if (red.length > 0) return split(context, train, red);

  // A workflow that leaves out drafts skips here what it ran for the members.
  const ranOn = (checks: Check[], { name }: Check) =>
    checks.some((one) => one.name === name && one.conclusion === "success");
  const harmless = harmlessSkips(judged, required).filter(
    (check) => ranOn(judged.passed, check) || !train.cars.some(({ head }) => ranOn(see("checks", head), check)),
  );
  const skipped = judged.inconclusive.filter((check) => !harmless.includes(check));
  const missing = [...judged.running, ...judged.absent, ...skipped];
  if (missing.length === 0) return undefined;

  const running =
    judged.running.length > 0 || mayYetAppear(judged) || skipped.some((one) => one.workflow?.over === false);
  const { timeout_minutes, start_minutes } = config.checks;
  const minutes = running ? timeout_minutes : skipped.length > 0 ? 0 : start_minutes;
  const left = train.at + minutes * MINUTE - now;
  if (left <= 0) return running ? split(context, train, missing) : withoutChecks(context, train, { missing, judged });
  const deadline = { key: train.branch, minutes: timeout_minutes + start_minutes, remedy: `See ${train.pull.url}.` };
  return { kind: "wait", reason: inTrain(train), deadline, againInMs: left };
}

export function inTrain(train: Departed): string {
  return `In the merge train ${trainLink(train.pull)}, which tests ${pullList(train.cars)} together.`;
}

/** The first half goes next. A half that passes lands, which leaves the other under suspicion, down to one. */
function split(context: StepContext, train: Departed, red: { name: string }[]): Verdict {
  const { now, repo, see } = context;
  const why = `${named(red)} did not pass, so its pull requests are tested in smaller groups.`;
  const baseFails = see("checks", repo.sha).some(
    (check) => check.conclusion === "failure" && red.some(({ name }) => name === check.name),
  );
  const failures = (see("queue").failures ?? 0) + (baseFails ? 0 : 1);
  const suspects = train.cars.map(({ task }) => task);
  if (failures < MOST_FAILURES) return drop(train, { why, next: { suspects, failures } });
  const off = {
    at: now,
    why: `${MOST_FAILURES} merge trains in a row have failed, the last being ${trainLink(train.pull)}.`,
    remedy: "Let the checks pass on the pull request of a merge train",
  };
  return drop(train, { why, next: { off, failures: 0 } });
}

function withoutChecks(
  context: StepContext,
  train: Departed,
  { missing, judged }: { missing: { name: string }[]; judged: { inconclusive: Check[] } },
): Verdict {
  const why = `${named(missing)} did not run on the merge train ${trainLink(train.pull)}.`;
  // A pull request that conflicts with its base gets no CI, which says nothing about trains.
  const mayConflict = judged.inconclusive.length === 0 && context.repo.sha !== train.base;
  if (mayConflict && "obstacle" in judgeArrivals(context, testedBy(train, 0)))
    return drop(train, { why, next: { suspects: train.cars.map(({ task }) => task) } });
  const off = { at: context.now, why, remedy: "Have CI run for Legion's `train-` branches" };
  return drop(train, { why, next: train.draft ? { noDrafts: true } : { off, noDrafts: false } });
}

function testedBy({ base, sha, cars }: Departed, at: number) {
  return { base, whole: sha, before: cars[at - 1]?.sha ?? base, ahead: cars.slice(0, at) };
}

function land(context: StepContext, train: Departed, at: number): Verdict | undefined {
  const { repo, see } = context;
  const tested = testedBy(train, at);
  const checks = namesOf(requiredOf(context, train));
  const record = { ...train.pull, sha: train.sha, pulls: train.cars.map(({ number }) => number), checks };
  if (see("treeOf", repo.sha) === see("treeOf", tested.before))
    return clearToLand(context, { train: record, tree: see("treeOf", train.cars[at]?.sha ?? "") });
  const arrived = judgeArrivals(context, tested);
  if ("past" in arrived) return clearToLand(context, { train: record, past: arrived.past });
  const next = arrived.remedy ? lostRace(context, { tested: train.sha, base: train.base, ...arrived }) : {};
  return drop(train, { why: `${code(repo.base)} has moved. ${arrived.obstacle}`, next });
}

function drop(train: Train, { why, next }: { why: string; next?: QueueState }): Verdict {
  const reason = `${"pull" in train ? `The merge train ${trainLink(train.pull)}` : "A merge train"} is closed. ${why}`;
  const { landed = [] } = train;
  const note = landed.length > 0 ? paragraphs(reason, cutShort(landed)) : reason;
  return {
    ...doing(reason, [{ kind: "dropTrain", key: "drop-train", branch: train.branch, note, next }]),
    notable: true,
  };
}
