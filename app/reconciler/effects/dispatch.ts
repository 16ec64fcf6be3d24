import { messageOf } from "../../errors.ts";
import { isRefusal } from "../../github/errors.ts";
import { CALLER_FILE, dispatchJob, findWorkflowRun, type WorkflowRun } from "../../github/workflow-runs.ts";
import type { Fact } from "../../pipeline/ledger.ts";
import { endJob, findJob } from "../../store/jobs.ts";
import { runsOfJob } from "../../store/runs.ts";
import { type Pass, updateTask } from "../pass.ts";
import type { Handler } from "./handler.ts";

export const dispatch: Handler<"dispatch"> = {
  async send(pass, { job }, { snapshot, config }) {
    const [run] = await runsOfJob(pass.db, job);
    const inputs = { job, runner: run?.request.runner?.label ?? config.runner };
    if (inputs.runner !== pass.task.view.runner) await updateTask(pass, { view: { runner: inputs.runner } });
    try {
      return await dispatched(pass, job, await dispatchJob(pass.api, { ref: snapshot.repo.defaultBranch, inputs }));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const message = `GitHub refused to start the worker: ${messageOf(error)}\nThe default branch needs .github/workflows/${CALLER_FILE} with the inputs job and runner, and Actions must be switched on and let the App start it. If the workflow that it calls "was not found" and is in a private repository, open that one's Actions setting "Access".`;
      await pass.lease.write((trx) =>
        endJob(trx, { id: job, failure: { kind: "setup", message }, now: pass.clock.now() }),
      );
      return undefined;
    }
  },

  async find(pass, effect) {
    const job = await findJob(pass.db, effect.job);
    if (job?.state !== "dispatching") return { kind: "done" };
    const run = await findWorkflowRun(pass.api, job);
    return run && dispatched(pass, job.id, run);
  },
};

/** The job may have been claimed before GitHub's answer came. The claim's word on the run then stands. */
async function dispatched({ lease, uptime }: Pass, job: string, run: WorkflowRun | undefined): Promise<Fact> {
  await lease.write((trx) =>
    trx
      .updateTable("jobs")
      .set({ state: "dispatched", workflow_run_id: run?.id, url: run?.url, heard_at: uptime.now() })
      .where("id", "=", job)
      .where("state", "=", "dispatching")
      .execute(),
  );
  return { kind: "done", url: run?.url };
}
