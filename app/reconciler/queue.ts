import { type Queue, retryAt } from "../pump.ts";
import { type Services, trackerFor } from "../services.ts";
import { type Lease, LeaseLost, leaseDueTasks, nextWakeUp } from "../store/leases.ts";
import { repositoryOf } from "../store/repositories.ts";
import { loadTask } from "../store/tasks.ts";
import { visit } from "./visit.ts";

/** The tasks that are due for a visit. */
export function taskQueue(services: Services): Queue {
  const { db, clock } = services;
  return {
    take: async (most) => (await leaseDueTasks(db, clock, most)).map((lease) => () => reconcile(services, lease)),
    nextDue: () => nextWakeUp(db),
  };
}

async function reconcile(services: Services, lease: Lease): Promise<void> {
  const { db, clock, github } = services;
  const task = await loadTask(db, lease.taskId);
  const log = services.log.child({ task: task.id });
  try {
    const api = await github.repo(await repositoryOf(db, task));
    const sleepMs = await visit({ ...services, log, lease, task, api, tracker: trackerFor(services, api, task) });
    await lease.release({ wakeAt: sleepMs === undefined ? undefined : clock.now() + sleepMs, failures: 0 });
  } catch (err) {
    if (err instanceof LeaseLost) return;
    const failures = task.failures + 1;
    log.warn({ err, failures }, "The task's visit failed, and will be tried again");
    services.defaultBranches.forget(task.repo_id);
    await lease.release({ wakeAt: retryAt(err, { failures, now: clock.now() }), failures });
  }
}
