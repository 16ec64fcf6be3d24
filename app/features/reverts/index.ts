import { DAY, MINUTE } from "../../clock.ts";
import type { Effect } from "../../engine/effects.ts";
import { entries, recorded } from "../../engine/ledger.ts";
import type { Ending, TaskContext } from "../../engine/step.ts";
import { isRefusal } from "../../github/errors.ts";
import type { Command, Feature } from "../../runtime/feature.ts";
import type { Readers, Visit } from "../../runtime/visit/context.ts";
import { isAtLastStep } from "../../runtime/visit/observe.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import type { Db } from "../../store/schema.ts";
import { switchesFor } from "../../store/switches.ts";
import { openTasks, type Task, toTask } from "../../store/tasks.ts";
import { visibleText } from "../../text/visible.ts";
import { startAgain } from "./again.ts";
import { answerKey, answerRequest } from "./open.ts";
import { beforeStep, configForRevert, undoingIn } from "./policy.ts";
import { MENDED, REVERT_KEYS, type RevertFacets, UNDOES, watchKey } from "./types.ts";
import { lookAtBase, openWatch, startWatch } from "./watch.ts";

// A merged task watches the base's checks, and opens a revert if it broke them or a person asks. The revert is a task
// of its own, which holds the queue while the base is red, and starts the issue's work again once it has merged.

const PAUSED_LOOK_MS = 5 * MINUTE;

/** As a revert is, and any pull request of someone else's. */
const isUnderPull = ({ service, issue_ref, pull_number }: Task) =>
  service === "github" && issue_ref === String(pull_number);

function withFact(db: Db, { repoId, key }: { repoId: number; key: string }) {
  return db
    .selectFrom("tasks")
    .where("repo_id", "=", repoId)
    .where(({ exists, selectFrom }) =>
      exists(selectFrom("ledger").select("ledger.id").whereRef("task_id", "=", "tasks.id").where("key", "=", key)),
    );
}

async function holdingReverts(db: Db, repoId: number) {
  const open = await withFact(db, { repoId, key: UNDOES }).where("state", "=", "open").selectAll().execute();
  const holding = [];
  for (const task of open.map(toTask)) {
    const ledger = await loadLedger(db, task.id);
    if (undoingIn(ledger)?.holdsFor.length && !recorded(ledger, MENDED)) holding.push(task);
  }
  return holding;
}

/** A switch on the task itself ended with it. */
async function isPaused(db: Db, task: Task): Promise<boolean> {
  return (await switchesFor(db, { ...task, id: 0, root_id: null, parent_id: null })).length > 0;
}

const revert: Command = {
  name: "revert",
  options: ["why"],
  help: "Opens a revert of this task's merge, for approval. The work is then done again.",

  async run({ db, clock, wake }, { task, origin, comment, by, argument }) {
    if (task?.state === "open")
      return "Nothing is merged yet. To have part of the change undone, say `/legion fix <what>`.";
    if (task?.state !== "merged" || !task.pull_number)
      return "Legion has no merge of its own to revert here. Say `/legion revert` on the merged pull request.";
    if (undoingIn(await loadLedger(db, task.id))) return "This is a revert. The work goes on from its issue.";
    const asked = { by, why: visibleText(argument), checks: [], log: "", holdsFor: [] };
    const fact = { kind: "revertWanted", thread: origin.onPull ? "pull" : "issue", ...asked } as const;
    await record(db, { taskId: task.id, key: `revert:${comment.id}`, fact, now: clock.now() });
    await wake([task.id]);
    return (await isPaused(db, task)) ? "Legion is paused here, and opens the revert once it is resumed." : undefined;
  },
};

function atEnd(task: TaskContext, { state }: Ending): Effect[] {
  const undoing = undoingIn(task.ledger);
  if (state !== "merged" || !task.pull) return [];
  if (!undoing) return startWatch(task);
  return [{ kind: "startAgain", key: "start-again", undoing, pull: task.pull.number, url: task.pull.url }];
}

async function afterVisit(visit: Visit): Promise<void> {
  const { task, clock, lease } = visit;
  if (isUnderPull(task)) return releaseQueue(visit);
  if (task.state !== "merged") return;
  const inMs = await followMerge(visit).catch((err) => {
    // A locked conversation, or a repository that has gone, would be asked for ever.
    if (!isRefusal(err)) throw err;
    visit.log.warn({ err }, "Could not follow up a merge");
  });
  if (inMs === undefined) return;
  const wake_at = Math.ceil(clock.now() + inMs);
  // An event that came meanwhile has set an earlier time.
  await lease.write((trx) =>
    trx.updateTable("tasks").set({ wake_at }).where("id", "=", task.id).where("wake_at", "is", null).execute(),
  );
}

/** Returns when to look again, if anything is left to do. */
async function followMerge(visit: Visit): Promise<number | undefined> {
  const { api, db, task, defaultBranches } = visit;
  const ledger = await loadLedger(db, task.id);
  const watch = openWatch(ledger);
  const wanted = entries(ledger, "revertWanted").find((one) => !recorded(ledger, answerKey(one)));
  if (!watch && !wanted) return undefined;
  if (await isPaused(db, task))
    return wanted || visit.clock.now() - (task.ended_at ?? 0) < DAY ? PAUSED_LOOK_MS : undefined;
  const base = task.view.base ?? (await defaultBranches.name(api));
  if (!wanted) return watch && lookAtBase(visit, { watch, ledger, base });
  await answerRequest(visit, { wanted, ledger, base });
  return 0;
}

async function releaseQueue({ db, task, wake }: Visit): Promise<void> {
  const ledger = await loadLedger(db, task.id);
  if (!undoingIn(ledger)?.holdsFor.length || (task.state === "open" && !recorded(ledger, MENDED))) return;
  const others = (await openTasks(db, { repo_id: task.repo_id })).filter((other) => !isUnderPull(other));
  await wake(others.filter(isAtLastStep).map(({ id }) => id));
}

export const reverts: Feature = {
  name: "reverts",
  config: REVERT_KEYS,
  commands: [revert],
  configFor: configForRevert,
  before: beforeStep,
  atEnd,
  afterVisit,
  effects: { startAgain },
  fromStore: ["heldBy"],

  readers: ({ db, task }): Readers<RevertFacets> => ({
    heldBy: async () =>
      (await holdingReverts(db, task.repo_id)).find(({ view }) => view.base === task.view.base)?.pull_number ??
      undefined,
  }),

  brief({ ledger }, role) {
    const [last] = entries(ledger, "afterRevert");
    if (!last || role === "prover") return undefined;
    const { commit, why, checks, log } = last;
    const note = "An earlier change for this issue was merged as `commit`, and then reverted. Do not repeat its fault.";
    return { handoffs: { reverted_attempt: { note, commit, why, failed_checks: checks, log } } };
  },

  async onSignal({ db, clock, wake }, signal) {
    if (signal.kind !== "checked") return false;
    const repoId = signal.repo.id;
    const merged = withFact(db, { repoId, key: watchKey(signal.sha) }).where("state", "=", "merged");
    const watching = await merged
      .where("ended_at", ">", clock.now() - DAY)
      .select("id")
      .execute();
    await wake([...watching, ...(await holdingReverts(db, repoId))].map(({ id }) => id));
    return false;
  },
};
