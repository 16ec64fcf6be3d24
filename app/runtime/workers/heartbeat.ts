import type { Heartbeat, HeartbeatReply } from "../../../action/protocol/messages.ts";
import { reached } from "../../engine/budget.ts";
import type { Config } from "../../engine/config.ts";
import { isActive } from "../../engine/run.ts";
import type { Budget } from "../../engine/snapshot.ts";
import { billJob, type Job, liveJobsIn, updateJob } from "../../store/jobs.ts";
import { loadLedger } from "../../store/ledger.ts";
import { repositoryOf } from "../../store/repositories.ts";
import { loadRuns, progressOf, type StoredRun, updateRun } from "../../store/runs.ts";
import { addSpend } from "../../store/spend.ts";
import { switchesFor } from "../../store/switches.ts";
import { loadTask, type Task } from "../../store/tasks.ts";
import { dollars } from "../../text/words.ts";
import { budgetOf, slowDown } from "../governor.ts";
import type { Services } from "../services.ts";
import { messagesFor } from "./assignment.ts";
import { type Caller, runNamed } from "./caller.ts";

/** Counts what the run has spent since it last said. Totals only go up, whatever order they arrive in. */
export function saveProgress(
  { db, clock }: Services,
  { job }: Caller,
  { run: id, usage, steered, estimated }: Heartbeat,
): Promise<void> {
  const now = clock.now();
  return db.transaction().execute(async (trx) => {
    const run = await progressOf(trx, id);
    const told = JSON.stringify([...new Set([...JSON.parse(run.told ?? "[]"), ...steered])]);
    const usd = usage.cost_usd - run.cost_usd;
    const agent = run.agent && estimated ? JSON.stringify({ ...JSON.parse(run.agent), estimated }) : run.agent;
    await updateRun(trx, id, { ...(usd >= 0 && { ...usage, agent }), told });
    if (usd > 0) await addSpend(trx, { run_id: id, task_id: job.task_id, repo_id: job.repo_id, usd, minutes: 0, now });
    await billJob(trx, job.id, now);
  });
}

/** The config that the run was asked for under, which is valid and almost always cached. */
export async function configOf(services: Services, job: Job, run: StoredRun): Promise<Config> {
  const api = await services.github.repo(await repositoryOf(services.db, job));
  const loaded = await services.defaultBranches.config(api, run.trustedSha);
  if (!loaded.ok) throw new Error("A run was queued under a config that is not valid.");
  return loaded.config;
}

/** The worker asks before each model request, so a limit is passed by one request for each worker at most. */
export async function heartbeat(services: Services, caller: Caller, beat: Heartbeat): Promise<HeartbeatReply> {
  const { db, uptime } = services;
  runNamed(caller, beat.run);
  await saveProgress(services, caller, beat);
  await updateJob(db, { id: caller.job.id }, { heard_at: uptime.now(), tainted: 1 });
  const task = await loadTask(db, caller.job.task_id);
  const runs = await loadRuns(db, task.id);
  const run = runNamed({ ...caller, runs }, beat.run);
  const [held] = await switchesFor(db, task);
  if (!isActive(run) || held?.state === "killed") return { cancel: true, steering: [] };
  const { stop, budget } = await governSpending(services, {
    task,
    run,
    config: await configOf(services, caller.job, run),
  });
  const working = (await liveJobsIn(db, task.repo_id)).filter(({ state }) => state === "claimed");
  return {
    cancel: false,
    stop,
    allowance_usd: allowanceOf(budget, { spent: run.costUsd, workers: working.length }),
    steering: messagesFor(run, { runs, ledger: await loadLedger(db, task.id) }),
  };
}

/** What a run may still spend unasked. An outage cuts every worker off at once, so each gets a share of a common limit. */
export function allowanceOf({ limits, spent }: Budget, run: { spent: number; workers: number }): number {
  const common = Math.min(limits.issue - spent.issue, limits.day - spent.day, limits.month - spent.month);
  return Math.max(0, Math.min(limits.run - run.spent, common / Math.max(1, run.workers)));
}

/** Slows the repository down past its hourly limit. `stop` is why the run must stop, if it must. */
export async function governSpending(services: Services, given: { task: Task; run: StoredRun; config: Config }) {
  const { task, run, config } = given;
  const budget = await budgetOf(services, task, config);
  if (budget.spent.hour > budget.limits.hour) await slowDown(services, { task, config, by: "spending" });
  const period = run.costUsd >= budget.limits.run ? "run" : reached(budget);
  return { budget, stop: period && `The limit of ${dollars(budget.limits[period])} for one ${period} is reached.` };
}
