import type { Visit } from "../../runtime/visit/context.ts";
import { isAtLastStep } from "../../runtime/visit/observe.ts";
import { loadQueue } from "../../store/merge-queue.ts";
import { listMeta, readMeta, writeMeta } from "../../store/meta.ts";
import type { Db } from "../../store/schema.ts";
import type { Task } from "../../store/tasks.ts";
import type { Queue, QueueState } from "./types.ts";

// What a queue remembers belongs to no task: whichever is in front carries on from it.

const prefixOf = (repoId: number) => `merge-queue:${repoId}:`;
const keyOf = ({ repo_id, view }: Task) => prefixOf(repo_id) + (view.base ?? "");

export async function loadState(db: Db, task: Task): Promise<QueueState> {
  return JSON.parse((await readMeta(db, keyOf(task))) ?? "{}");
}

/** Of every base in the repository. */
export async function loadStates(db: Db, repoId: number): Promise<QueueState[]> {
  return (await listMeta(db, prefixOf(repoId))).map(({ value }) => JSON.parse(value));
}

/** Sets the fields that `change` gives, with nobody else doing so in between. */
export function changeState(
  { lease, task }: Visit,
  change: (state: QueueState, trx: Db) => Promise<QueueState> | QueueState,
) {
  return lease.write(async (trx) => {
    const state = await loadState(trx, task);
    const changed = JSON.stringify({ ...state, ...(await change(state, trx)) });
    if (changed !== JSON.stringify(state)) await writeMeta(trx, keyOf(task), changed);
  });
}

export async function readQueue({ db, task }: Visit): Promise<Queue> {
  const members = (await loadQueue(db, task)).map((one) => ({
    task: one.id,
    number: one.pull_number ?? 0,
    head: one.head_sha ?? "",
    ready: one.id === task.id || isAtLastStep(one),
  }));
  return { ...(await loadState(db, task)), members };
}
