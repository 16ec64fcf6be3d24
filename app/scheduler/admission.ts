import { randomUUID } from "node:crypto";
import { LIVE_STATES } from "../store/jobs.ts";
import type { Db } from "../store/schema.ts";
import type { Task } from "../store/tasks.ts";

interface Asker {
  task: Task;
  /** The repository's worker limit. */
  workers: number;
}

/** The queued runs that fit: first come, first served. A task that Legion cannot visit just now holds up nobody. */
async function admissible(db: Db, { task, workers }: Asker) {
  const jobs = db.selectFrom("jobs").select("id").where("repo_id", "=", task.repo_id);
  const free = workers - (await jobs.where("state", "in", LIVE_STATES).execute()).length;
  if (free <= 0) return [];
  return db
    .selectFrom("runs")
    .innerJoin("tasks", "tasks.id", "runs.task_id")
    .select(["runs.id", "runs.task_id"])
    .where("runs.repo_id", "=", task.repo_id)
    .where("status", "=", "queued")
    .where((row) => row.or([row("tasks.failures", "=", 0), row("tasks.id", "=", task.id)]))
    .orderBy("seq")
    .limit(free)
    .execute();
}

/** Gives a job to each of the task's queued runs that fits. Call it in a transaction. */
export async function admitRuns(db: Db, { now, uptime, ...asker }: Asker & { now: number; uptime: number }) {
  const { id: task_id, repo_id } = asker.task;
  for (const run of await admissible(db, asker)) {
    if (run.task_id !== task_id) continue;
    const job = {
      id: randomUUID(),
      task_id,
      repo_id,
      state: "dispatching",
      heard_at: uptime,
      created_at: now,
    } as const;
    await db.insertInto("jobs").values(job).execute();
    await db.updateTable("runs").set({ status: "dispatched", job_id: job.id }).where("id", "=", run.id).execute();
  }
}

/** The other tasks for which a worker is free. */
export async function nextInLine(db: Db, asker: Asker): Promise<number[]> {
  return (await admissible(db, asker)).map(({ task_id }) => task_id).filter((id) => id !== asker.task.id);
}
