import { RateLimited } from "../../errors.ts";
import { behindFence } from "../../store/fence.ts";
import { type Lease, LeaseLost, leaseDueTasks, nextWakeUp } from "../../store/leases.ts";
import { PendingWrites, renewing } from "../../store/replica.ts";
import { repositoryOf } from "../../store/repositories.ts";
import { loadTask } from "../../store/tasks.ts";
import { collapseDuplicates } from "../late-writes/repair.ts";
import { type Queue, retryAt } from "../pump.ts";
import type { Services } from "../services.ts";
import { trackerFor } from "../trackers.ts";
import type { Visit } from "./context.ts";
import { Reported, reportStuck, reportUnstuck, visitTask } from "./visit.ts";

/** With the pauses between them, a few minutes of failures. */
const STUCK_AFTER = 10;

/** The tasks that are due for a visit. */
export function taskQueue(services: Services): Queue {
  const { db, clock } = services;
  const pending = new PendingWrites();
  return {
    async take(most) {
      await pending.settle();
      return (await leaseDueTasks(db, clock, most)).map((lease) => () => hold(services, lease, pending));
    },
    nextDue: () => nextWakeUp(db),
  };
}

async function hold(services: Services, lease: Lease, pending: PendingWrites): Promise<void> {
  const { clock, settings, log } = services;
  const renew = () => lease.update({});
  try {
    await renewing({ clock, renew }, () => behindFence(settings, renew, () => reconcile(services, lease)));
  } catch (error) {
    // With the store away, there is no telling yet whether the lease was lost.
    await pending.add(() => lease.reportLoss());
    if (!(error instanceof LeaseLost)) throw error;
    log.warn({ task: lease.taskId }, "The visit stalled, and the task was taken over");
  }
}

async function reconcile(services: Services, lease: Lease): Promise<void> {
  const { db, clock, github } = services;
  const task = await loadTask(db, lease.taskId);
  const log = services.log.child({ task: task.id });
  const held = { ...services, log, lease, task };
  const begin = async (): Promise<Visit> => {
    const api = await github.repo(await repositoryOf(db, task));
    return { ...held, api, tracker: trackerFor(services, api, task) };
  };
  try {
    const visit = await begin();
    await collapseDuplicates(visit);
    const sleepMs = await visitTask(visit);
    await reportUnstuck(held);
    await lease.release({ wakeAt: sleepMs === undefined ? undefined : clock.now() + sleepMs, failures: 0 });
  } catch (err) {
    if (err instanceof LeaseLost) throw err;
    const cause = err instanceof Reported ? err.cause : err;
    // Events can bring many visits while one limit lasts, and waiting as told is not failing again and again.
    const failures = cause instanceof RateLimited ? Math.max(task.failures, 1) : task.failures + 1;
    log.warn({ err, failures }, "The task's visit failed, and will be tried again");
    if (err instanceof Reported) await reportUnstuck(held);
    else if (failures >= STUCK_AFTER && task.state === "open")
      await reportStuck(held, err, begin).catch(() =>
        log.error({ err }, "The task is stuck, and its issue cannot be told"),
      );
    services.defaultBranches.forget(task.repo_id);
    await lease.release({
      wakeAt: retryAt(cause, { failures, now: clock.now() }),
      failures,
    });
  }
}
