import type { Fact } from "../../engine/ledger.ts";
import { messageOf } from "../../errors.ts";
import { isRefusal } from "../../github/errors.ts";
import { CALLER_FILE, dispatchJob, findWorkflowRun, type WorkflowRun } from "../../github/workflow-runs.ts";
import { endJob, findJob, updateJob } from "../../store/jobs.ts";
import { runsOfJob } from "../../store/runs.ts";
import { type Handler, updateTask, type Visit } from "../visit/context.ts";

export const dispatch: Handler<"dispatch"> = {
  advances: () => true,

  async send(visit, { job }, { snapshot, config }) {
    const [run] = await runsOfJob(visit.db, job);
    const inputs = { job, runner: run?.request.runner?.label ?? config.runner };
    if (inputs.runner !== visit.task.view.runner) await updateTask(visit, { view: { runner: inputs.runner } });
    try {
      return await dispatched(visit, job, await dispatchJob(visit.api, { ref: snapshot.repo.defaultBranch, inputs }));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const message = `GitHub refused to start the worker: ${messageOf(error)}\nThe default branch needs .github/workflows/${CALLER_FILE} with the inputs job and runner, and Actions must be switched on and let the App start it. If the workflow that it calls "was not found" and is in a private repository, open that one's Actions setting "Access".`;
      await visit.lease.write((trx) =>
        endJob(trx, { id: job, failure: { kind: "setup", message }, now: visit.clock.now() }),
      );
      return undefined;
    }
  },

  async find(visit, effect) {
    const job = await findJob(visit.db, effect.job);
    if (job?.state !== "dispatching") return { kind: "done" };
    const run = await findWorkflowRun(visit.api, job);
    return run && dispatched(visit, job.id, run);
  },
};

/** The job may have been claimed before GitHub's answer came. The claim's word on the run then stands. */
async function dispatched({ lease, uptime }: Visit, job: string, run: WorkflowRun | undefined): Promise<Fact> {
  const changes = { state: "dispatched", workflow_run_id: run?.id, url: run?.url, heard_at: uptime.now() } as const;
  await lease.write((trx) => updateJob(trx, { id: job, state: "dispatching" }, changes));
  return { kind: "done", url: run?.url };
}
