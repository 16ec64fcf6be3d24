import { type Queue, retryAt } from "../pump.ts";
import { type Services, trackerFor } from "../services.ts";
import { type Lease, LeaseLost, leaseDueTasks, nextWakeUp } from "../store/leases.ts";
import { repositoryOf } from "../store/repositories.ts";
import { loadTask } from "../store/tasks.ts";
import type { Pass } from "./pass.ts";
import { Reported, reportStuck, visit } from "./visit.ts";

/** With the pauses between them, a few minutes of failures. */
const STUCK_AFTER = 10;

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
  const begin = async (): Promise<Pass> => {
    const api = await github.repo(await repositoryOf(db, task));
    return { ...services, log, lease, task, api, tracker: trackerFor(services, api, task) };
  };
  try {
    const sleepMs = await visit(await begin());
    await lease.release({ wakeAt: sleepMs === undefined ? undefined : clock.now() + sleepMs, failures: 0 });
  } catch (err) {
    if (err instanceof LeaseLost) return;
    const failures = task.failures + 1;
    log.warn({ err, failures }, "The task's visit failed, and will be tried again");
    if (failures >= STUCK_AFTER && task.state === "open" && !(err instanceof Reported)) {
      await begin()
        .then((pass) => reportStuck(pass, err))
        .catch(() => log.error({ err }, "The task is stuck, and its issue cannot be told"));
    }
    services.defaultBranches.forget(task.repo_id);
    await lease.release({
      wakeAt: retryAt(err instanceof Reported ? err.cause : err, { failures, now: clock.now() }),
      failures,
    });
  }
}
