import type { Db } from "./schema.ts";
import type { Task } from "./tasks.ts";

// Legion merges only into the default branch, so each repository has one queue.

function queueOf(db: Db, repoId: number) {
  return db.selectFrom("tasks").where("repo_id", "=", repoId).where("queue_rank", "is not", null);
}

export async function queuePlace(db: Db, { repo_id, queue_rank }: Task): Promise<number | undefined> {
  if (queue_rank === null) return undefined;
  return (await queueOf(db, repo_id).where("queue_rank", "<", queue_rank).select("id").execute()).length;
}

/** Call it in a transaction. */
export async function joinQueue(db: Db, task: Task): Promise<number> {
  const last = await queueOf(db, task.repo_id).select("queue_rank").orderBy("queue_rank", "desc").executeTakeFirst();
  const queue_rank = (last?.queue_rank ?? 0) + 1;
  await db.updateTable("tasks").set({ queue_rank }).where("id", "=", task.id).execute();
  return queue_rank;
}

/** The task at the front is woken in the same transaction, so that a crash cannot leave the queue asleep. */
export async function leaveQueue(db: Db, task: Task, now: number): Promise<void> {
  await db.updateTable("tasks").set({ queue_rank: null }).where("id", "=", task.id).execute();
  const front = queueOf(db, task.repo_id).select("id").orderBy("queue_rank").limit(1);
  await db.updateTable("tasks").set({ wake_at: now }).where("id", "in", front).execute();
}
