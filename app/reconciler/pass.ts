import type { RepoApi } from "../github/app.ts";
import { githubThread } from "../github/threads.ts";
import type { Fact, ThreadName } from "../pipeline/ledger.ts";
import type { Services } from "../services.ts";
import type { Lease } from "../store/leases.ts";
import { record } from "../store/ledger.ts";
import type { Task } from "../store/tasks.ts";
import type { Thread, Tracker } from "../trackers/tracker.ts";

/** One visit of the reconciler to one task. */
export interface Pass extends Services {
  lease: Lease;
  task: Task;
  api: RepoApi;
  tracker: Tracker;
}

export function threadOf({ tracker, api, task }: Pass, name: ThreadName): Thread {
  return name === "pull" && task.pull_number ? githubThread(api, task.pull_number) : tracker;
}

export function recordFact({ lease, clock }: Pass, key: string, fact: Fact): Promise<void> {
  return lease.write((trx) => record(trx, { taskId: lease.taskId, key, fact, now: clock.now() }));
}

/** Changes the task both in the store and in this pass. */
export async function updateTask(pass: Pass, changes: Partial<Omit<Task, "id">>): Promise<void> {
  const { view, ...columns } = changes;
  const merged = { ...pass.task.view, ...view };
  await pass.lease.update({ ...columns, ...(view && { view: JSON.stringify(merged) }) });
  Object.assign(pass.task, columns, { view: merged });
}
