import { nextInLine } from "../scheduler/admission.ts";
import { leaveQueue } from "../scheduler/merge-queue.ts";
import type { Outcome } from "./advance.ts";
import type { Pass } from "./pass.ts";
import { askerOf } from "./runs.ts";

export async function giveWay({ lease, task, clock }: Pass): Promise<void> {
  if (task.queue_rank === null) return;
  await lease.write((trx) => leaveQueue(trx, task, clock.now()));
  task.queue_rank = null;
}

export async function passOnFreeWorkers(pass: Pass, { config }: Outcome): Promise<void> {
  if (config) await pass.wake(await nextInLine(pass.db, await askerOf(pass, config)));
}
