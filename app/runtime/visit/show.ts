import { MINUTE } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { NEEDS_APPROVAL, NEEDS_INPUT } from "../../engine/labels.ts";
import { entries, epochOf, escalationKey } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import { limitOn, messageOf, type RateLimited } from "../../errors.ts";
import { isRefusal } from "../../github/errors.ts";
import { githubThread } from "../../github/threads.ts";
import { loadRuns } from "../../store/runs.ts";
import { spentByParts } from "../../store/spend.ts";
import { latestTask, type Standing, type TaskState } from "../../store/tasks.ts";
import { code, fenced } from "../../text/inert.ts";
import { shorten } from "../../text/shorten.ts";
import {
  ESCALATION_CHOICES,
  isOutage,
  replyOnce,
  type Thread,
  type TicketStatus,
  type Tracker,
} from "../../trackers/tracker.ts";
import { postDeferred } from "../effects/comment.ts";
import { perform } from "../effects/outbox.ts";
import { trackerService } from "../trackers.ts";
import type { Outcome } from "./advance.ts";
import { updateTask, type Visit } from "./context.ts";
import { showSession } from "./show-session.ts";
import { escalationComment, explanation, STATUS_KEY, statusComment } from "./wording.ts";

declare module "../../store/tasks.ts" {
  interface TaskView {
    /** When the status was written, if all that it said was that the work goes on. */
    routineAt?: number;
  }
}

const ROUTINE_EDIT_MS = 30 * MINUTE;

// What people see of a task converges on its standing: a repeated event writes nothing, and a lost one is made up for.

export async function show(visit: Visit, outcome: Outcome, state: TaskState): Promise<void> {
  const { standing } = visit.task.view;
  if (!standing) return;
  const { key, title, url, gone, movedTo } = outcome.snapshot.issue;
  if (gone || movedTo) return state === "cancelled" ? showLoss(visit, outcome, standing) : undefined;
  if (digest(visit.task.view.issue) !== digest({ key, title, url }))
    await updateTask(visit, { view: { issue: { key, title, url } } });
  const { snapshot } = outcome;
  // A task that ends is not visited again, so its last word cannot be left for later.
  if (snapshot.issue.stale && state === "open") return;
  let limited: RateLimited | undefined;
  try {
    await postDeferred(visit);
    // A status or a label that must wait for GitHub holds up neither an escalation nor the task's end.
    if (!canWait(visit, outcome)) limited = await limitOn(showStatus(visit, { state, standing, runs: snapshot.runs }));
    if (isOutage(limited)) throw limited;
    await showEscalation(visit, outcome);
    limited ??= await limitOn(showLabels(visit, snapshot.issue.labels, state === "open" ? standing : undefined));
    if (isOutage(limited)) throw limited;
    await showPull(visit, outcome);
    await unlessRefused(visit, "change the status", showStage(visit, outcome, state));
    await unlessRefused(visit, "update the session", showSession(visit, { state, standing, snapshot }));
    if (visit.task.view.behind) await updateTask(visit, { view: { behind: undefined } });
  } catch (error) {
    if (!isOutage(error)) throw error;
    await updateTask(visit, { view: { behind: true } });
    if (state !== "open") throw error;
  }
  if (limited && state === "open") throw limited;
  if (limited) await updateTask(visit, { view: { endUnshown: true } });
}

const isRoutine = (runs: Run[]) =>
  runs.every(({ status, notes }) => status !== "queued" && status !== "failed" && !notes?.length);

/** One agent handing over to the next is no news. A task with a job is looked at often, so the edit is made up for. */
function canWait({ task, clock }: Visit, { decision, snapshot }: Outcome): boolean {
  const { routineAt } = task.view;
  if (decision.kind === "end" || routineAt === undefined || clock.now() - routineAt >= ROUTINE_EDIT_MS) return false;
  const { kind, awaits = [], picture } = decision.verdict;
  const smooth = isRoutine(snapshot.runs) && entries(snapshot.ledger, "return").length === 0;
  return kind === "wait" && awaits.length > 0 && !picture && !task.view.standing?.needs && smooth;
}

/** A write that the tracker refuses holds up no other, and people are told once. */
async function unlessRefused({ tracker, log }: Visit, what: string, write: Promise<void>): Promise<void> {
  try {
    await write;
  } catch (err) {
    if (!isRefusal(err)) throw err;
    log.warn({ err }, `Could not ${what}`);
    const body = `Legion could not ${what} here, and goes on without that.\n\n${fenced(messageOf(err))}`;
    await sayIfAllowed(tracker, `refused:${digest(what)}`, body);
  }
}

/** With its issue gone a task has no status comment, so its end is told wherever people may still look. */
async function showLoss({ api, task }: Visit, { snapshot: { issue, pull } }: Outcome, standing: Standing) {
  const body = `Legion has stopped its task in ${code(`${api.repo.owner}/${api.repo.repo}`)}. ${explanation("cancelled", standing)}`;
  const key = `reply:lost:${task.id}`;
  if (pull) await sayIfAllowed(githubThread(api, pull.number), key, body);
  if (!issue.movedTo) return;
  const { owner, repo, number } = issue.movedTo;
  await sayIfAllowed(githubThread({ ...api, repo: { owner, repo } }, number), key, body);
}

async function sayIfAllowed(thread: Thread, key: string, body: string): Promise<void> {
  await replyOnce(thread, key, body).catch((error) => {
    if (!isRefusal(error)) throw error;
  });
}

/** Makes up for what a rate limit held back when the task ended. */
export async function showEnd(visit: Visit): Promise<void> {
  const { db, task, tracker } = visit;
  const { standing, endUnshown } = task.view;
  if (!endUnshown || !standing) return;
  // The thread's status is the newest task's to show.
  const issue = (await latestTask(db, task))?.id === task.id && (await tracker.read());
  if (issue) {
    await showStatus(visit, { state: task.state, standing, runs: await loadRuns(db, task.id) });
    await showLabels(visit, issue.labels, undefined);
  }
  await updateTask(visit, { view: { endUnshown: undefined } });
}

export async function showStatus(visit: Visit, given: { state: TaskState; standing: Standing; runs: Run[] }) {
  const { tracker, task, db, settings } = visit;
  const canSignIn = settings.github.clientId && settings.github.clientSecret;
  const text = statusComment({
    ...given,
    steps: task.view.steps ?? [],
    // A goal has no pull request of its own.
    partsUsd: task.pull_number ? 0 : await spentByParts(db, task.id),
    page: canSignIn ? `${visit.appUrl()}/tasks/${task.id}` : undefined,
  });
  const body = shorten(text, tracker.maxLength);
  const { status } = task.view;
  if (status?.digest === digest(body)) return;

  const routineAt = !given.standing.needs && isRoutine(given.runs) ? visit.clock.now() : undefined;
  const edited = status && (await tracker.edit(status.id, STATUS_KEY, body));
  const id = edited ? status.id : await placeStatus(tracker, body);
  await updateTask(visit, { view: { status: { id, digest: digest(body) }, routineAt } });
}

/** Looks again after posting, since a list can be slow to show a comment whose answer was lost. */
async function placeStatus(tracker: Tracker, body: string): Promise<string> {
  const [found] = await tracker.find(STATUS_KEY);
  const { id } =
    found && (await tracker.edit(found.id, STATUS_KEY, body)) ? found : await tracker.post(STATUS_KEY, body);
  for (const other of await tracker.find(STATUS_KEY)) if (other.id !== id) await tracker.remove(other.id);
  return id;
}

/** An edit to the status comment notifies nobody, so an escalation also gets a comment of its own, once. */
async function showEscalation(visit: Visit, { decision, snapshot, config, broken }: Outcome): Promise<void> {
  if (decision.kind === "end" || decision.verdict.kind !== "escalate" || broken) return;
  const { step, verdict } = decision;
  const key = escalationKey(digest(step, verdict.cause, epochOf(snapshot.ledger)));
  const body = escalationComment({
    step,
    ...verdict,
    steps: visit.task.view.steps ?? [],
    branch: snapshot.head && visit.task.branch,
  });
  await perform(
    visit,
    { kind: "comment", key, thread: "issue", body, choices: ESCALATION_CHOICES },
    { snapshot, config },
  );
}

async function showLabels(visit: Visit, labels: string[], standing: Standing | undefined): Promise<void> {
  const wanted = standing?.needs && (standing.needs === "person" ? NEEDS_INPUT : NEEDS_APPROVAL);
  const add = wanted && !labels.includes(wanted) ? [wanted] : [];
  const remove = [NEEDS_APPROVAL, NEEDS_INPUT].filter((label) => label !== wanted && labels.includes(label));
  if (add.length + remove.length > 0)
    await unlessRefused(visit, "set a label", visit.tracker.setLabels({ add, remove }));
}

async function showPull(visit: Visit, { snapshot: { pull } }: Outcome): Promise<void> {
  if (!pull || visit.task.view.pull?.number === pull.number) return;
  // The dashboard and the task's parent show it too, whatever the tracker says.
  await unlessRefused(visit, "link the pull request", visit.tracker.linkPull(pull));
  await updateTask(visit, { view: { pull: { number: pull.number, url: pull.url } } });
}

async function showStage(
  visit: Visit,
  { snapshot: { pull, issue }, config }: Outcome,
  state: TaskState,
): Promise<void> {
  const { tracker, task } = visit;
  const ended: TicketStatus = state === "merged" ? "done" : "stopped";
  const stage = state === "open" ? (pull ? "review" : "started") : ended;
  if (stage === task.view.stage || !issue.open) return;
  // The merge may have closed the issue since it was read.
  if (stage === "done" && task.service === "github" && !(await tracker.read())?.open) return;
  await tracker.moveTo(stage, trackerService(visit, task.service).statusNames?.(config));
  await updateTask(visit, { view: { stage } });
}
