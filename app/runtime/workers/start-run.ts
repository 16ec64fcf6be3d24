import type { Assignment } from "../../../action/protocol/assignment.ts";
import type { Provider } from "../../../action/protocol/providers.ts";
import { MINUTE } from "../../clock.ts";
import type { Config } from "../../engine/config.ts";
import { updateJob } from "../../store/jobs.ts";
import { loadLedger } from "../../store/ledger.ts";
import { repositoryOf } from "../../store/repositories.ts";
import { loadAssignment, loadRuns, type StoredRun, updateRun } from "../../store/runs.ts";
import { loadTask } from "../../store/tasks.ts";
import type { Services } from "../services.ts";
import { assignmentFor, messagesFor } from "./assignment.ts";
import { notesFor } from "./earlier-attempts.ts";

/** Beyond the agent's own time, for the checkout, `setup` and the report. */
const GRACE_MINUTES = 45;

/** What the features add to a run from outside the store. Call it before the transaction that starts the run. */
export async function gatherFor(services: Services, run: StoredRun): Promise<Partial<Assignment>> {
  if (run.status !== "dispatched") return {};
  const task = await loadTask(services.db, run.taskId);
  const api = await services.github.repo(await repositoryOf(services.db, task));
  const parts = services.features.map((feature) => feature.beforeAssign?.(services, { api, task, run }));
  return Object.assign({}, ...(await Promise.all(parts)));
}

/** Hands a run to its job. Asked again, it gives the same assignment. Call it with a transaction as `db`. */
export async function startRun(
  services: Services,
  given: { run: StoredRun; config: Config; providers: Provider[]; gathered: Partial<Assignment> },
): Promise<Assignment | null> {
  const { db, clock, uptime } = services;
  const { run, config, providers, gathered } = given;
  const runs = await loadRuns(db, run.taskId);
  if (runs.find(({ id }) => id === run.id)?.status !== "dispatched") return (await loadAssignment(db, run.id)) ?? null;

  const messages = messagesFor(run, { runs, ledger: await loadLedger(db, run.taskId) });
  // A judge hears nothing of other tasks.
  const isJudge = run.request.readOnly || run.request.role === "prover";
  const notes = isJudge ? [] : await notesFor(db, await loadTask(db, run.taskId));
  const assignment = assignmentFor(run, { config, providers, runs, notes, messages: messages.map(({ text }) => text) });
  Object.assign(assignment, gathered);
  for (const feature of isJudge ? [] : services.features) await feature.onAssign?.(services, assignment, run);
  await updateRun(db, run.id, {
    status: "running",
    agent: assignment.agent && JSON.stringify(assignment.agent),
    assignment: JSON.stringify(assignment),
    told: JSON.stringify(messages.map(({ id }) => id)),
    started_at: clock.now(),
  });
  const expires_at = Math.ceil(uptime.now() + (config.limits.run_minutes + GRACE_MINUTES) * MINUTE);
  await updateJob(db, { id: run.jobId ?? "" }, { heard_at: uptime.now(), expires_at });
  return assignment;
}
