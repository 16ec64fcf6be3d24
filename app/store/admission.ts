import { randomUUID } from "node:crypto";
import { SECRETLESS } from "../../action/protocol/messages.ts";
import { mayFollow } from "../engine/job-sharing.ts";
import { LIVE_STATES, liveJobs, retireJobs, updateJob } from "./jobs.ts";
import { type RunSpec, runsOfJob, updateRun } from "./runs.ts";
import type { Db } from "./schema.ts";
import type { Task } from "./tasks.ts";

export interface Asker {
  task: Task;
  /** The repository's worker limit, and the operator's for all repositories together. */
  workers: number;
  everywhere: number | undefined;
}

/** A waiting job gives its place up to anyone who wants it, so it is not among these. */
const WORKING = LIVE_STATES.filter((state) => state !== "waiting");

/** A task that Legion cannot visit just now holds up nobody. */
function queuedRuns(db: Db, task: Task) {
  return db
    .selectFrom("runs")
    .innerJoin("tasks", "tasks.id", "runs.task_id")
    .where("status", "=", "queued")
    .where((row) => row.or([row("tasks.failures", "=", 0), row("tasks.id", "=", task.id)]));
}

/**
 * A parent's run goes first: it is short, and every task that it has not started waits for it.
 * Among equals the older task goes first, so that work is finished, and merged, before more is begun.
 */
async function nextRuns(db: Db, { task, repoId, most }: { task: Task; repoId: number; most: number }) {
  if (most <= 0) return [];
  return queuedRuns(db, task)
    .select(["runs.id", "runs.task_id", "runs.spec"])
    .where("runs.repo_id", "=", repoId)
    .orderBy(
      (row) =>
        row.exists(row.selectFrom("tasks as child").select("child.id").whereRef("child.parent_id", "=", "tasks.id")),
      "desc",
    )
    .orderBy("tasks.priority", "desc")
    .orderBy("runs.task_id")
    .orderBy("seq")
    .limit(most)
    .execute();
}

/** Tasks of a graph start together, so a worker is kept for each more urgent one whose first visit has yet to ask. */
async function siblingsAhead(db: Db, { parent_id, priority }: Task): Promise<number> {
  if (!parent_id) return 0;
  const ahead = db
    .selectFrom("tasks")
    .select("id")
    .where((row) => row.and({ parent_id, state: "open", failures: 0 }))
    .where("priority", ">", priority)
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("journal").select("journal.id").whereRef("journal.task_id", "=", "tasks.id"))),
    )
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("runs").select("runs.id").whereRef("runs.task_id", "=", "tasks.id"))),
    );
  return (await ahead.execute()).length;
}

/** How many more jobs each repository may start. Under the operator's cap, each free worker goes to the one with fewest. */
async function shares(db: Db, { task, workers, everywhere }: Asker): Promise<Map<number, number>> {
  const working = db.selectFrom("jobs").select("repo_id").where("state", "in", WORKING);
  if (everywhere === undefined) {
    return new Map([[task.repo_id, workers - (await working.where("repo_id", "=", task.repo_id).execute()).length]]);
  }
  const jobs = await working.execute();
  const wanting = await queuedRuns(db, task)
    .innerJoin("repositories", "repositories.id", "runs.repo_id")
    .select(({ fn }) => ["runs.repo_id", "worker_limit", fn.countAll<number>().as("queued"), fn.min("seq").as("first")])
    .groupBy(["runs.repo_id", "worker_limit"])
    .orderBy("first")
    .execute();
  const repos = wanting.map(({ repo_id, worker_limit, queued }) => {
    const has = jobs.filter((job) => job.repo_id === repo_id).length;
    return {
      repo_id,
      has,
      room: Math.min(Number(queued), (repo_id === task.repo_id ? workers : worker_limit) - has),
      given: 0,
    };
  });
  for (let free = everywhere - jobs.length; free > 0; free--) {
    const [neediest] = repos
      .filter(({ room, given }) => given < room)
      .sort((a, b) => a.has + a.given - b.has - b.given);
    if (!neediest) break;
    neediest.given++;
  }
  return new Map(repos.map(({ repo_id, given }) => [repo_id, given]));
}

/** Gives a job to each of the task's queued runs that fits, and returns how many. Call it in a transaction. */
export async function admitRuns(
  db: Db,
  { now, uptime, ...asker }: Asker & { now: number; uptime: number },
): Promise<number> {
  const { id: task_id, repo_id } = asker.task;
  const known = db.updateTable("repositories").where("id", "=", repo_id).where("worker_limit", "<>", asker.workers);
  await known.set({ worker_limit: asker.workers }).execute();
  const most = ((await shares(db, asker)).get(repo_id) ?? 0) - (await siblingsAhead(db, asker.task));
  const next = await nextRuns(db, { task: asker.task, repoId: repo_id, most });
  const admitted = next.filter((run) => run.task_id === task_id);
  for (const run of admitted) {
    const spec: RunSpec = JSON.parse(run.spec);
    let id = await takeWaitingJob(db, { task_id, spec, uptime });
    if (!id) {
      id = (spec.request.secretless ? SECRETLESS : "") + randomUUID();
      const job = { id, task_id, repo_id, state: "dispatching", heard_at: uptime, created_at: now } as const;
      await db.insertInto("jobs").values(job).execute();
    }
    await updateRun(db, run.id, { status: "dispatched", job_id: id });
  }
  if (admitted.length > 0) await makeRoom(db, asker, now);
  return admitted.length;
}

async function takeWaitingJob(db: Db, { task_id, spec, uptime }: { task_id: number; spec: RunSpec; uptime: number }) {
  for (const { id, state } of await liveJobs(db, task_id)) {
    if (state !== "waiting") continue;
    const before = (await runsOfJob(db, id)).map(({ request }) => request);
    if (!mayFollow(spec.request, before)) continue;
    await updateJob(db, { id }, { state: "claimed", heard_at: uptime, expires_at: null });
    return id;
  }
  return undefined;
}

/** Retires the waiting jobs that the limits no longer have room for, oldest first. */
async function makeRoom(db: Db, { task, workers, everywhere }: Asker, now: number): Promise<void> {
  const live = db.selectFrom("jobs").select(["id", "state"]).where("state", "in", LIVE_STATES).orderBy("created_at");
  for (const [jobs, limit] of [
    [live.where("repo_id", "=", task.repo_id), workers],
    [live, everywhere],
  ] as const) {
    const found = limit === undefined ? [] : await jobs.execute();
    const surplus = found.filter(({ state }) => state === "waiting").slice(0, Math.max(0, found.length - (limit ?? 0)));
    for (const { id } of surplus) await retireJobs(db, { id, now });
  }
}

/** The other tasks for which a worker is free. */
export async function nextInLine(db: Db, asker: Asker): Promise<number[]> {
  const { task } = asker;
  const runs = [...(await shares(db, asker))].map(([repoId, most]) => nextRuns(db, { task, repoId, most }));
  return (await Promise.all(runs)).flat().flatMap(({ task_id }) => (task_id === task.id ? [] : task_id));
}
