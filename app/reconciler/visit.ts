import { HOUR } from "../clock.ts";
import { acknowledgeCommands } from "../commands/acknowledge.ts";
import { limitOn, messageOf } from "../errors.ts";
import type { Progress } from "../pipeline/decide.ts";
import { BLOCKED } from "../pipeline/interventions.ts";
import { OWN_LABELS } from "../pipeline/labels.ts";
import { isActive } from "../pipeline/run.ts";
import { stuck } from "../reports/status.ts";
import { loadLedger } from "../store/ledger.ts";
import { advance, type Outcome } from "./advance.ts";
import { end } from "./end.ts";
import { childView } from "./facets/graph.ts";
import { giveWay, passOnFreeWorkers } from "./give-way.ts";
import { journal } from "./journal.ts";
import { showReadiness } from "./merging/readiness.ts";
import { recoverOutbox } from "./outbox.ts";
import { type Pass, updateTask } from "./pass.ts";
import { show, showEnd, showStatus } from "./show.ts";
import { RUNNER_WAIT_MS, watchJobs, yieldToChecks } from "./watch-jobs.ts";

const QUEUED_SLEEP_MS = HOUR / 4;

const LOOK_EVERY_MS = 12 * HOUR;
const LOOK_SLOTS = 250;

/**
 * Even a task that waits for a person is looked at now and then, in case both its event and the sweep missed it.
 * Each has its own time in the cycle, so that tasks which began together do not all come due together.
 */
function untilNextLook({ task, clock }: Pass): number {
  const headStart = ((task.id % LOOK_SLOTS) * LOOK_EVERY_MS) / LOOK_SLOTS;
  return LOOK_EVERY_MS - ((clock.now() - task.created_at + headStart) % LOOK_EVERY_MS);
}

/** A failure that came after the task's status was brought up to date. */
export class Reported extends Error {}

/** Brings one task up to date. Returns how soon to look at it again if no event comes. */
export async function visit(pass: Pass): Promise<number | undefined> {
  if (pass.task.state !== "open") {
    await tellParent(pass);
    await showEnd(pass);
    await acknowledgeCommands(pass, await loadLedger(pass.db, pass.task.id));
    return undefined;
  }
  await recoverOutbox(pass);
  await watchJobs(pass);
  const outcome = await advance(pass);
  const { decision } = outcome;
  pass.task.view.labels = outcome.snapshot.issue.labels.filter((label) => !OWN_LABELS.includes(label));
  const sleepMs = decision.kind === "end" ? await end(pass, outcome, decision) : await carryOn(pass, outcome, decision);
  await tellParent(pass);
  const limitedMs = await unlessLimited(pass, acknowledgeCommands(pass, outcome.snapshot.ledger));
  return limitedMs === undefined ? sleepMs : Math.min(limitedMs, sleepMs ?? limitedMs);
}

/** What people see can wait for a rate limit while the work goes on. Returns how long, if it must. */
async function unlessLimited({ clock }: Pass, showing: Promise<void>): Promise<number | undefined> {
  const limit = await limitOn(showing);
  return limit && limit.until - clock.now();
}

async function carryOn(pass: Pass, outcome: Outcome, { step, verdict, waiting, wakeInMs }: Progress): Promise<number> {
  // Saved only here, so that the brief waits on the way do not start a long one's clock again.
  if (waiting?.key !== pass.task.view.waiting?.key)
    await updateTask(pass, { view: { waiting }, blocked: waiting?.key.endsWith(BLOCKED) ? 1 : 0 });
  // A task keeps its place while its checks run, and gives way as soon as it needs a worker or a person.
  const keepsPlace =
    verdict.kind === "wait" &&
    "deadline" in verdict &&
    verdict.deadline.key !== BLOCKED &&
    !outcome.snapshot.issue.stale;
  if (!keepsPlace) await giveWay(pass);
  await journal(pass, [{ step, kind: verdict.kind, reason: verdict.reason }]);
  await passOnFreeWorkers(pass, outcome);
  // What follows goes through the outbox, which a failure leaves unsettled.
  if (outcome.failure) await recoverOutbox(pass);
  // Whatever else has failed, others must not merge on a word that no longer holds.
  await showReadiness(pass, outcome);
  const limitedMs = await unlessLimited(pass, show(pass, outcome, "open"));
  if (outcome.failure) throw new Reported(messageOf(outcome.failure), { cause: outcome.failure });
  const active = outcome.snapshot.runs.filter(isActive);
  const hasJobs =
    (await yieldToChecks(pass, outcome.snapshot.head)) || active.some(({ status }) => status !== "queued");
  // A queued run's task is woken when a worker is free, so a long queue need not keep asking.
  const patience = active.length > 0 ? QUEUED_SLEEP_MS : untilNextLook(pass);
  return Math.min(wakeInMs ?? patience, hasJobs ? RUNNER_WAIT_MS : patience, limitedMs ?? Infinity);
}

/** For a task that cannot even be observed: it holds up no other, and people are told, if they can be reached. */
export async function reportStuck(pass: Pass, error: unknown): Promise<void> {
  await giveWay(pass);
  await showStatus(pass, {
    state: "open",
    standing: stuck(pass.task.view.standing?.step ?? "", messageOf(error)),
    runs: [],
  });
}

async function tellParent(pass: Pass): Promise<void> {
  const { parent_id, view } = pass.task;
  const shownToParent = JSON.stringify(childView(pass.task));
  if (!parent_id || shownToParent === view.shownToParent) return;
  await pass.wake([parent_id]);
  await updateTask(pass, { view: { shownToParent } });
}
