import { randomUUID } from "node:crypto";
import type { Config } from "../config/schema.ts";
import { cast } from "../pipeline/casting.ts";
import { epochOf } from "../pipeline/ledger.ts";
import type { RunRequest } from "../pipeline/run.ts";
import { type Asker, admitRuns } from "../scheduler/admission.ts";
import { workerLimit } from "../scheduler/governor.ts";
import { switchesFor } from "../scheduler/switches.ts";
import { liveJobs } from "../store/jobs.ts";
import { endRun, type RunSpec } from "../store/runs.ts";
import type { Basis } from "./effects/handler.ts";
import { perform } from "./outbox.ts";
import type { Pass } from "./pass.ts";

export async function queueRuns(pass: Pass, given: { step: string; requests: RunRequest[]; basis: Basis }) {
  const { snapshot, config } = given.basis;
  const { key, title, body, url } = snapshot.issue;
  const rows = given.requests.map((request) => {
    const spec: RunSpec = {
      step: given.step,
      request,
      epoch: epochOf(snapshot.ledger),
      sha: snapshot.head ?? snapshot.repo.sha,
      trustedSha: snapshot.repo.sha,
      issue: { key, title, body, url },
    };
    const agent = cast(config, undefined, request);
    return {
      id: randomUUID(),
      task_id: pass.task.id,
      repo_id: pass.task.repo_id,
      step: given.step,
      status: "queued" as const,
      spec: JSON.stringify(spec),
      agent: agent && JSON.stringify(agent),
      created_at: pass.clock.now(),
    };
  });
  await pass.lease.write((trx) => trx.insertInto("runs").values(rows).execute());
}

/** Their jobs hear of it with the next heartbeat, and are cancelled on GitHub by `watchJobs`. */
export async function cancelRuns({ lease, clock }: Pass, ids: string[]): Promise<void> {
  await lease.write(async (trx) => {
    for (const id of ids) {
      if (!(await endRun(trx, { id, status: "cancelled", now: clock.now() }))) continue;
      const job = trx.selectFrom("runs").select("job_id").where("id", "=", id);
      await trx.updateTable("jobs").set({ state: "cancelling" }).where("id", "in", job).execute();
    }
  });
}

export async function askerOf(pass: Pass, config: Config): Promise<Asker> {
  return {
    task: pass.task,
    workers: await workerLimit(pass, pass.task, config),
    everywhere: pass.settings.caps?.workers,
  };
}

/** Starts the queued runs that the scheduler admits. Returns whether it started any. */
export async function dispatchRuns(pass: Pass, basis: Basis): Promise<boolean> {
  const { lease, task, clock, uptime } = pass;
  if (!basis.snapshot.runs.some(({ status }) => status === "queued" || status === "dispatched")) return false;
  const asker = { ...(await askerOf(pass, basis.config)), now: clock.now(), uptime: uptime.now() };
  const admitted = await lease.write(async (trx) =>
    (await switchesFor(trx, task)).length > 0 ? 0 : admitRuns(trx, asker),
  );
  if (admitted > 0) pass.doorbell.emit(String(task.id));
  const unsent = (await liveJobs(pass.db, task.id)).filter(
    (job) => job.state === "dispatching" && !basis.snapshot.task.switch,
  );
  for (const { id } of unsent) await perform(pass, { kind: "dispatch", key: `dispatch:${id}`, job: id }, basis);
  return admitted + unsent.length > 0;
}
