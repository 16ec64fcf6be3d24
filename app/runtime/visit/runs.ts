import { randomUUID } from "node:crypto";
import { cast } from "../../engine/casting.ts";
import type { Config } from "../../engine/config.ts";
import { epochOf } from "../../engine/ledger.ts";
import type { RunRequest } from "../../engine/run.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { type Asker, admitRuns, nextInLine } from "../../store/admission.ts";
import { cancelRun, liveJobs } from "../../store/jobs.ts";
import { leaveQueue } from "../../store/merge-queue.ts";
import { addRuns, type RunSpec } from "../../store/runs.ts";
import { switchesFor } from "../../store/switches.ts";
import { perform } from "../effects/outbox.ts";
import { workerLimit } from "../governor.ts";
import type { Basis, Visit } from "./context.ts";

export async function queueRuns(visit: Visit, given: { step: string; requests: RunRequest[]; basis: Basis }) {
  const { snapshot, config } = given.basis;
  const { key, title, body, url } = snapshot.issue;
  const rows = given.requests.map((request) => {
    const spec: RunSpec = {
      step: given.step,
      request,
      epoch: epochOf(snapshot.ledger),
      sha: snapshot.head ?? snapshot.repo.sha,
      trustedSha: snapshot.repo.trustedSha,
      baseSha: snapshot.repo.base === snapshot.repo.defaultBranch ? undefined : snapshot.repo.sha,
      issue: { key, title, body, url },
    };
    const agent = cast(config, undefined, request);
    return {
      id: randomUUID(),
      task_id: visit.task.id,
      repo_id: visit.task.repo_id,
      step: given.step,
      status: "queued" as const,
      spec: JSON.stringify(spec),
      agent: agent && JSON.stringify(agent),
      created_at: visit.clock.now(),
    };
  });
  await visit.lease.write((trx) => addRuns(trx, rows));
}

/** Their jobs hear of it with the next heartbeat, and are cancelled on GitHub by `watchJobs`. */
export async function cancelRuns({ lease, clock }: Visit, ids: string[]): Promise<void> {
  await lease.write(async (trx) => {
    for (const id of ids) await cancelRun(trx, id, clock.now());
  });
}

async function askerOf(visit: Visit, config: Config): Promise<Asker> {
  return {
    task: visit.task,
    workers: await workerLimit(visit, visit.task, config),
    everywhere: visit.settings.caps?.workers,
  };
}

/** Starts the queued runs that the scheduler admits. Returns whether it started any. */
export async function dispatchRuns(visit: Visit, basis: Basis): Promise<boolean> {
  const { lease, task, clock, uptime } = visit;
  if (!basis.snapshot.runs.some(({ status }) => status === "queued" || status === "dispatched")) return false;
  const asker = { ...(await askerOf(visit, basis.config)), now: clock.now(), uptime: uptime.now() };
  const admitted = await lease.write(async (trx) =>
    (await switchesFor(trx, task)).length > 0 ? 0 : admitRuns(trx, asker),
  );
  if (admitted > 0) visit.jobNews.emit(String(task.id));
  const unsent = (await liveJobs(visit.db, task.id)).filter(
    (job) => job.state === "dispatching" && !basis.snapshot.task.switch,
  );
  for (const { id } of unsent) await perform(visit, { kind: "dispatch", key: `dispatch:${id}`, job: id }, basis);
  return admitted + unsent.length > 0;
}

export async function giveWay({ lease, task, clock }: Visit): Promise<void> {
  if (task.queue_rank === null) return;
  await lease.write((trx) => leaveQueue(trx, task, clock.now()));
  task.queue_rank = null;
}

export async function passOnFreeWorkers(visit: Visit, { config, broken }: Basis & { broken?: Verdict }): Promise<void> {
  if (!broken) await visit.wake(await nextInLine(visit.db, await askerOf(visit, config)));
}
