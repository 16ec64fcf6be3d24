import { randomUUID } from "node:crypto";
import { LIVE_STATES, retireJobs, WAITING_ROLE } from "../store/jobs.ts";
import type { RunSpec } from "../store/runs.ts";
import type { Db } from "../store/schema.ts";
import type { Task } from "../store/tasks.ts";

interface Asker {
  task: Task;
  /** The repository's worker limit. */
  workers: number;
}

function jobsOf(db: Db, task: Task) {
  const jobs = db.selectFrom("jobs").select(["id", "task_id", "state"]).where("repo_id", "=", task.repo_id);
  return jobs.where("state", "in", LIVE_STATES).orderBy("created_at").execute();
}

/** The queued runs that fit: by priority, then in turn. A task that Legion cannot visit just now holds up nobody. */
async function admissible(db: Db, { task, workers }: Asker) {
  // A waiting job gives its place up to anyone who wants it.
  const free = workers - (await jobsOf(db, task)).filter((job) => job.state !== "waiting").length;
  if (free <= 0) return [];
  return (
    db
      .selectFrom("runs")
      .innerJoin("tasks", "tasks.id", "runs.task_id")
      .select(["runs.id", "runs.task_id", "runs.spec"])
      .where("runs.repo_id", "=", task.repo_id)
      .where("status", "=", "queued")
      .where((row) => row.or([row("tasks.failures", "=", 0), row("tasks.id", "=", task.id)]))
      // A parent's run is short, and every task that it has not started waits for it.
      .orderBy(
        (row) =>
          row.exists(row.selectFrom("tasks as child").select("child.id").whereRef("child.parent_id", "=", "tasks.id")),
        "desc",
      )
      .orderBy("tasks.priority", "desc")
      .orderBy("seq")
      .limit(free)
      .execute()
  );
}

/** Gives a job to each of the task's queued runs that fits. Call it in a transaction. */
export async function admitRuns(db: Db, { now, uptime, ...asker }: Asker & { now: number; uptime: number }) {
  const { id: task_id, repo_id } = asker.task;
  for (const run of await admissible(db, asker)) {
    if (run.task_id !== task_id) continue;
    const jobs = await jobsOf(db, asker.task);
    const waiting = jobs.filter((job) => job.state === "waiting");
    const { request }: RunSpec = JSON.parse(run.spec);
    // An agent has had the run of a waiting job, so only that agent's own session may go on there.
    const warm = request.resumes === WAITING_ROLE ? waiting.find((job) => job.task_id === task_id) : undefined;
    const id = warm?.id ?? randomUUID();
    if (warm) {
      await db
        .updateTable("jobs")
        .set({ state: "claimed", heard_at: uptime, expires_at: null })
        .where("id", "=", id)
        .execute();
    } else {
      if (waiting[0] && jobs.length >= asker.workers) await retireJobs(db, { id: waiting[0].id, now });
      await db
        .insertInto("jobs")
        .values({ id, task_id, repo_id, state: "dispatching", heard_at: uptime, created_at: now })
        .execute();
    }
    await db.updateTable("runs").set({ status: "dispatched", job_id: id }).where("id", "=", run.id).execute();
  }
}

/** The other tasks for which a worker is free. */
export async function nextInLine(db: Db, asker: Asker): Promise<number[]> {
  return (await admissible(db, asker)).map(({ task_id }) => task_id).filter((id) => id !== asker.task.id);
}
