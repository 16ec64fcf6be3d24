import { HOUR } from "../../clock.ts";
import type { Progress } from "../../engine/decide.ts";
import { OWN_LABELS } from "../../engine/labels.ts";
import { isActive } from "../../engine/run.ts";
import { limitOn, messageOf } from "../../errors.ts";
import { loadJournal, loadLedger } from "../../store/ledger.ts";
import { loadRuns } from "../../store/runs.ts";
import { acknowledgeCommands } from "../commands/acknowledge.ts";
import { perform, recoverOutbox } from "../effects/outbox.ts";
import { advance, type Outcome } from "./advance.ts";
import { type Held, updateTask, type Visit } from "./context.ts";
import { end } from "./end.ts";
import { journal } from "./journal.ts";
import { giveWay, passOnFreeWorkers } from "./runs.ts";
import { show, showEnd, showStatus } from "./show.ts";
import { enterPhase, phaseOf, timesAtRest } from "./times.ts";
import { endNeedlessWaits, RUNNER_WAIT_MS, watchJobs, yieldToChecks } from "./watch-jobs.ts";
import { stuck } from "./wording.ts";

const QUEUED_SLEEP_MS = HOUR / 4;

const LOOK_EVERY_MS = 12 * HOUR;
const LOOK_SLOTS = 250;

/**
 * Even a task that waits for a person is looked at now and then, in case both its event and the sweep missed it.
 * Each has its own time in the cycle, so that tasks which began together do not all come due together.
 */
function untilNextLook({ task, clock }: Visit): number {
  const headStart = ((task.id % LOOK_SLOTS) * LOOK_EVERY_MS) / LOOK_SLOTS;
  return LOOK_EVERY_MS - ((clock.now() - task.created_at + headStart) % LOOK_EVERY_MS);
}

/** A failure that came after the task's status was brought up to date. */
export class Reported extends Error {}

/** Brings one task up to date. Returns how soon to look at it again if no event comes. */
export async function visitTask(visit: Visit): Promise<number | undefined> {
  if (visit.task.state !== "open") {
    for (const feature of visit.features) await feature.afterVisit?.(visit);
    await showEnd(visit);
    await acknowledgeCommands(visit, await loadLedger(visit.db, visit.task.id));
    return undefined;
  }
  if (!visit.task.view.standing) visit.task.view.time ??= { phase: "queue", since: visit.task.created_at, spent: {} };
  await recoverOutbox(visit);
  await watchJobs(visit);
  const outcome = await advance(visit);
  const { decision } = outcome;
  visit.task.view.labels = outcome.snapshot.issue.labels.filter((label) => !OWN_LABELS.includes(label));
  const sleepMs =
    decision.kind === "end" ? await end(visit, outcome, decision) : await carryOn(visit, outcome, decision);
  for (const feature of visit.features) await feature.afterVisit?.(visit);
  const limitedMs = await unlessLimited(visit, acknowledgeCommands(visit, outcome.snapshot.ledger));
  return limitedMs === undefined ? sleepMs : Math.min(limitedMs, sleepMs ?? limitedMs);
}

/** What people see can wait for a rate limit while the work goes on. Returns how long, if it must. */
async function unlessLimited({ clock }: Visit, showing: Promise<void>): Promise<number | undefined> {
  const limit = await limitOn(showing);
  return limit && limit.until - clock.now();
}

async function carryOn(
  visit: Visit,
  outcome: Outcome,
  { step, verdict, waiting, wakeInMs, atRest }: Progress,
): Promise<number> {
  const { db, task, clock, features } = visit;
  await journal(visit, [{ step, kind: verdict.kind, reason: verdict.reason }]);
  const times = timesAtRest(task.view, {
    ...{ step, verdict, now: clock.now() },
    phase: phaseOf({ step, verdict }, { runs: outcome.snapshot.runs, features }),
    // A task from before its times were kept has stood there since the journal said so.
    lastMoved:
      task.view.since || task.view.time
        ? undefined
        : (await loadJournal(db, task.id)).findLast((line) => line.step === step)?.at,
  });
  // Saved only here, so that the brief waits on the way do not start a long one's clock again.
  if (waiting?.key !== task.view.waiting?.key)
    await updateTask(visit, { view: { ...times, waiting }, blocked: waiting?.onIssues ? 1 : 0 });
  else if (times.time || times.since) await updateTask(visit, { view: times });

  await passOnFreeWorkers(visit, outcome);
  // What follows goes through the outbox, which a failure leaves unsettled.
  if (outcome.failure) await recoverOutbox(visit);
  // Whatever else has failed, others must not merge on a word that no longer holds.
  for (const effect of atRest) await perform(visit, effect, outcome);
  const limitedMs = await unlessLimited(visit, show(visit, outcome, "open"));
  if (outcome.failure) throw new Reported(messageOf(outcome.failure), { cause: outcome.failure });
  await endNeedlessWaits(visit, verdict);
  const active = outcome.snapshot.runs.filter(isActive);
  const hasJobs =
    (await yieldToChecks(visit, outcome.snapshot.head)) || active.some(({ status }) => status !== "queued");
  // A queued run's task is woken when a worker is free, so a long queue need not keep asking.
  const patience = active.length > 0 ? QUEUED_SLEEP_MS : untilNextLook(visit);
  return Math.min(wakeInMs ?? patience, hasJobs ? RUNNER_WAIT_MS : patience, limitedMs ?? Infinity);
}

/**
 * For a task that cannot even be observed. The store is told first, as GitHub may be what fails. Then the task holds up
 * no other, and its issue is told, if it can be reached.
 */
export async function reportStuck(held: Held, error: unknown, begin: () => Promise<Visit>): Promise<void> {
  const { db, task, clock } = held;
  const standing = stuck(task.view.standing?.step ?? "", messageOf(error));
  if (!task.view.stuck) await journal(held, [{ ...standing, step: "" }]);
  const time = enterPhase(task.view, "people", clock.now());
  await updateTask(held, { view: { stuck: { ...standing, at: task.view.stuck?.at ?? clock.now() }, time } });
  const visit = await begin();
  await giveWay(visit);
  await showStatus(visit, { state: "open", standing, runs: await loadRuns(db, task.id) });
}

/** For a visit that got as far as a verdict of its own. */
export async function reportUnstuck(held: Held): Promise<void> {
  if (!held.task.view.stuck) return;
  await journal(held, [{ step: "", kind: "run", reason: "Legion can work on this task again." }]);
  await updateTask(held, { view: { stuck: undefined } });
}
