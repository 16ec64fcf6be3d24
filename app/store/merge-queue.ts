import type { Db } from "./schema.ts";
import { type Task, toTask } from "./tasks.ts";

// Each base branch of a repository has a queue of its own. Only the task at its front merges.

function queued(db: Db, repoId: number) {
  return db.selectFrom("tasks").where("repo_id", "=", repoId).where("queue_rank", "is not", null);
}

/** The queue for this task's base, front first. */
export async function loadQueue(db: Db, { repo_id, view }: Task): Promise<Task[]> {
  const rows = await queued(db, repo_id).selectAll().orderBy("queue_rank").execute();
  return rows.map(toTask).filter((other) => other.view.base === view.base);
}

/** It goes by the stored rank, which the task in front may have changed. */
export async function queuePlace(db: Db, task: Task): Promise<number | undefined> {
  if (task.queue_rank === null) return undefined;
  const place = (await loadQueue(db, task)).findIndex(({ id }) => id === task.id);
  return place < 0 ? undefined : place;
}

/** Call it in a transaction. */
export async function joinQueue(db: Db, task: Task): Promise<number> {
  const last = await queued(db, task.repo_id).select("queue_rank").orderBy("queue_rank", "desc").executeTakeFirst();
  const queue_rank = (last?.queue_rank ?? 0) + 1;
  await db.updateTable("tasks").set({ queue_rank }).where("id", "=", task.id).execute();
  return queue_rank;
}

/** Puts these first, if they are still in the task's queue. Call it in a transaction. */
export async function moveToFront(db: Db, task: Task, ids: number[]): Promise<void> {
  const queue = await loadQueue(db, task);
  const sorted = queue.toSorted((one, other) => Number(ids.includes(other.id)) - Number(ids.includes(one.id)));
  for (const [place, { id, queue_rank: old }] of sorted.entries()) {
    const queue_rank = queue[place]?.queue_rank ?? old;
    if (queue_rank !== old) await db.updateTable("tasks").set({ queue_rank }).where("id", "=", id).execute();
  }
}

/** The task at the front is woken in the same transaction, so that a crash cannot leave the queue asleep. */
export async function leaveQueue(db: Db, task: Task, now: number): Promise<void> {
  await db.updateTable("tasks").set({ queue_rank: null }).where("id", "=", task.id).execute();
  const [front] = await loadQueue(db, task);
  if (front) await db.updateTable("tasks").set({ wake_at: now }).where("id", "=", front.id).execute();
}
