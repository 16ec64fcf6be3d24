import type { Entry } from "../../engine/ledger.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";
import { blobKey } from "../../store/blobs.ts";
import { loadJournal, loadLedger } from "../../store/ledger.ts";
import { loadRuns, type StoredRun } from "../../store/runs.ts";
import { switchesFor } from "../../store/switches.ts";
import { readCosts } from "./costs.ts";
import { readQueues } from "./overview.ts";
import { type Repos, readTask, readTasks, type ShownTask } from "./tasks.ts";

export interface ShownRun extends StoredRun {
  startedAt: number | undefined;
  endedAt: number | undefined;
  /** The names of the evidence that is still kept. */
  files: string[];
  exhibits: ReturnType<NonNullable<Feature["exhibits"]>>;
}

export interface GraphNode {
  id: string;
  title: string;
  depends_on: string[];
  key: string | undefined;
  /** Absent until it starts. */
  task: ShownTask | undefined;
}

export type Detail = Awaited<ReturnType<typeof readDetail>>;

export async function readDetail(services: Services, repos: Repos, task: ShownTask) {
  const { db } = services;
  const ledger = await loadLedger(db, task.id);
  const parent = task.parent_id ? await readTask(db, repos, String(task.parent_id)) : undefined;
  const own = await readGraph(services, repos, { task, ledger });
  // A child is shown in its place among its siblings.
  const graph =
    own.length === 0 && parent
      ? await readGraph(services, repos, { task: parent, ledger: await loadLedger(db, parent.id) })
      : own;

  const journal = await loadJournal(db, task.id);
  const times = await db.selectFrom("ledger").select(["key", "at"]).where("task_id", "=", task.id).execute();
  const queued =
    task.queue_rank === null
      ? []
      : await readTasks(db, repos, (tasks) =>
          tasks.where("repo_id", "=", task.repo_id).where("queue_rank", "is not", null),
        );
  return {
    task,
    ledger,
    parent,
    graph,
    runs: await readRuns(services, task.id),
    journal,
    isGoal: own.length > 0,
    ownSwitch: (await switchesFor(db, task)).find(({ scope }) => scope === `task:${task.id}`),
    /** Every end is journalled, so this is retention's doing. */
    expired: task.state !== "open" && journal.length === 0,
    recordedAt: new Map(times.map(({ key, at }) => [key, at])),
    costs: await readCosts(db, [task]),
    queue: (await readQueues(db, queued)).find(({ front }) => front.view.base === task.view.base),
  };
}

async function readRuns({ db, features }: Services, taskId: number): Promise<ShownRun[]> {
  const runs = await loadRuns(db, taskId);
  const times = await db
    .selectFrom("runs")
    .select(["id", "started_at", "ended_at"])
    .where("task_id", "=", taskId)
    .execute();
  const shown: ShownRun[] = [];
  for (const run of runs) {
    const time = times.find(({ id }) => id === run.id);
    const exhibits = features.flatMap((feature) => feature.exhibits?.(run) ?? []);
    shown.push({
      ...run,
      exhibits,
      startedAt: time?.started_at ?? undefined,
      endedAt: time?.ended_at ?? undefined,
      files: [],
    });
  }
  const kept = db.selectFrom("blobs").select("key").where("task_id", "=", taskId).where("kind", "=", "evidence");
  for (const { key } of await kept.orderBy("key").execute()) {
    const run = shown.find(({ id }) => key.startsWith(blobKey.evidence(id, "")));
    run?.files.push(key.slice(blobKey.evidence(run.id, "").length));
  }
  return shown;
}

async function readGraph(
  { db, features }: Services,
  repos: Repos,
  { task, ledger }: { task: ShownTask; ledger: Entry[] },
) {
  const parts = features.flatMap((feature) => feature.subTasks?.(ledger) ?? []);
  if (parts.length === 0) return [];
  const children = await readTasks(db, repos, (tasks) => tasks.where("parent_id", "=", task.id).orderBy("id"));
  return parts.map(({ id, title, depends_on, issue }): GraphNode => {
    const started = children.findLast((child) => child.issue_ref === issue?.ref);
    return { id, title, depends_on, key: issue?.issueKey, task: started };
  });
}
