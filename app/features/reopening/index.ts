import type { Effect } from "../../engine/effects.ts";
import { START_LABEL } from "../../engine/labels.ts";
import { commands, type Entry, entries, pullAccess } from "../../engine/ledger.ts";
import type { Ending, TaskContext } from "../../engine/step.ts";
import { unless } from "../../github/errors.ts";
import { readPull } from "../../github/pulls.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Signal } from "../../runtime/inbox/signal.ts";
import type { Services } from "../../runtime/services.ts";
import { authoriseStart, trackerFor } from "../../runtime/trackers.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import { findRepository } from "../../store/repositories.ts";
import { latestTask, type Task, triggerIsUsed } from "../../store/tasks.ts";

// Closing an issue or a pull request, or taking the label off, stops a task. Undoing that goes on where it was.

declare module "../../engine/ledger.ts" {
  interface Facts {
    reopened: object;
  }
}

/** An issue's author may be anyone, can close and reopen it, and so has runs done again. */
const MOST_TIMES = 5;

const isByLabel = (ledger: Entry[]) => entries(ledger, "start").some(({ trigger }) => trigger === "label");

/** A graph's other tasks have acted on the stop, so neither a parent nor a child can take it back. */
function noteInterruption({ issue, pull, ledger }: TaskContext, { state }: Ending): Effect[] {
  const times = entries(ledger, "reopened").length;
  const inGraph = entries(ledger, "mandate").length + entries(ledger, "scope").length > 0;
  const forGood =
    commands(ledger, "cancel").length > 0 ||
    issue.gone ||
    issue.movedTo ||
    (issue.delegated === false && entries(ledger, "start").some(({ trigger }) => trigger === "delegation"));
  if (state !== "cancelled" || forGood || inGraph || pullAccess(ledger) !== "own" || times >= MOST_TIMES) return [];
  const unlabelled = isByLabel(ledger) && !issue.labels.includes(START_LABEL);
  const by = !issue.open ? "issue" : unlabelled ? "label" : pull?.state === "closed" && "pull";
  return by ? [{ kind: "record", key: `interrupted:${times}`, fact: { kind: "interrupted", by } }] : [];
}

/** The signal goes on to the runtime either way, which finds the task open or, for a label, starts another. */
async function reopenIfUndone(services: Services, signal: Signal, task: Task | undefined): Promise<boolean> {
  const { db, clock } = services;
  if (task?.state !== "cancelled" || (signal.kind !== "changed" && signal.kind !== "labelled")) return false;
  const ledger = await loadLedger(db, task.id);
  const times = entries(ledger, "reopened").length;
  const stop = entries(ledger, "interrupted")[times];
  if (!stop || commands(ledger, "cancel").length > 0 || (await latestTask(db, task))?.id !== task.id) return false;
  if (!(await isUndone(services, { task, ledger, by: stop.by }))) return false;

  await db.transaction().execute(async (trx) => {
    if ((await latestTask(trx, task))?.id !== task.id) return;
    const now = clock.now();
    await trx.deleteFrom("ledger").where("task_id", "=", task.id).where("key", "=", "ending").execute();
    await record(trx, { taskId: task.id, key: `reopened:${times}`, fact: { kind: "reopened" }, now });
    await trx
      .updateTable("tasks")
      .set({ state: "open", ended_at: null, wake_at: now })
      .where("id", "=", task.id)
      .execute();
  });
  await services.wake([task.id]);
  return false;
}

/** An event that came while the task was ending found it still open. */
async function lookAgainAfterEnd(visit: Services & { task: Task }): Promise<void> {
  const { task, db } = visit;
  if (task.state !== "cancelled" || entries(await loadLedger(db, task.id), "interrupted").length === 0) return;
  const repo = await findRepository(db, task.repo_id);
  if (!repo || task.service !== "github") return;
  const subject = { service: "github", repo, number: Number(task.issue_ref), isPull: false } as const;
  await visit.post({ id: `ended:${task.id}:${task.ended_at}`, signal: { kind: "changed", subject } });
}

/** Opens the pull request again where Legion closed it, or a person has put the label on anew. */
async function isUndone(services: Services, given: { task: Task; ledger: Entry[]; by: string }): Promise<boolean> {
  const { task, ledger, by } = given;
  const repository = await findRepository(services.db, task.repo_id);
  if (!repository) return false;
  const api = await services.github.repo(repository);
  const tracker = trackerFor(services, api, task);
  const issue = await tracker.read();
  const labelled = issue?.labels.includes(START_LABEL);
  if (!issue?.open || (isByLabel(ledger) && !labelled)) return false;

  const added = labelled ? (await tracker.labelEvents()).findLast(({ label }) => label === START_LABEL) : undefined;
  const isNew = added !== undefined && !(await triggerIsUsed(services.db, task, `label:${added.position}`));
  const putBack = isNew && (await authoriseStart(services, { api, service: task.service, person: added.by }));
  if (by === "label" && !putBack) return false;

  const pull = task.pull_number ? await readPull(api, task.pull_number) : undefined;
  if (pull?.state !== "closed") return true;
  if (by === "pull" && !putBack) return false;
  // GitHub refuses once the branch is deleted.
  const reopening = api.octokit.rest.pulls.update({ ...api.repo, pull_number: pull.number, state: "open" });
  return (await unless([422], reopening)) !== undefined;
}

export const reopening: Feature = {
  name: "reopening",
  atEnd: noteInterruption,
  onSignal: reopenIfUndone,
  afterVisit: lookAgainAfterEnd,
};
