import { type Readers, updateTask, type Visit } from "../../runtime/visit/context.ts";
import { loadLedger } from "../../store/ledger.ts";
import { lastMerged, type Task, toTask } from "../../store/tasks.ts";
import { subIssues } from "./children.ts";
import type { Child, GraphFacets } from "./types.ts";

const RECENT_TASKS = 50;

export function graphReaders(visit: Visit): Readers<GraphFacets> {
  return {
    children: async () => ({ started: await startedChildren(visit), typicalMs: await typicalDuration(visit) }),
  };
}

/** What a parent shows of a child. The parent is woken only when this changes. */
function childView({ state, view }: Task): Omit<Child, "id"> {
  const states = { open: "working", merged: "done", finished: "done", cancelled: "stopped" } as const;
  return {
    state: states[state],
    needs: state === "open" ? view.standing?.needs : undefined,
    pull: view.pull,
    runner: view.runner,
  };
}

async function startedChildren({ db, task }: Visit): Promise<Child[]> {
  const rows = await db.selectFrom("tasks").selectAll().where("parent_id", "=", task.id).orderBy("id").execute();
  const latest = new Map(rows.map((row) => [row.issue_ref, row]));
  return [...subIssues(await loadLedger(db, task.id)).values()].flatMap(({ id, ref }) => {
    const row = latest.get(ref);
    return row ? [{ id, ...childView(toTask(row)) }] : [];
  });
}

async function typicalDuration({ db, task }: Visit): Promise<number | undefined> {
  const rows = await lastMerged(db, task.repo_id, RECENT_TASKS);
  const durations = rows.map(({ created_at, ended_at }) => (ended_at ?? created_at) - created_at).sort((a, b) => a - b);
  return durations[Math.floor(durations.length / 2)];
}

export async function tellParent(visit: Visit): Promise<void> {
  const { parent_id, view } = visit.task;
  const shownToParent = JSON.stringify(childView(visit.task));
  if (!parent_id || shownToParent === view.shownToParent) return;
  await visit.wake([parent_id]);
  await updateTask(visit, { view: { shownToParent } });
}
