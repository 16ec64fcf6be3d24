import type { Assignment } from "../../../action/protocol/assignment.ts";
import type { AssignedCodebase } from "../../../action/protocol/codebase.ts";
import type { Provider } from "../../../action/protocol/providers.ts";
import { MINUTE } from "../../clock.ts";
import type { Config } from "../../config/schema.ts";
import { helpedIn } from "../../features/lessons/uses.ts";
import { updateJob } from "../../store/jobs.ts";
import { loadLedger } from "../../store/ledger.ts";
import { loadAssignment, loadRuns, type StoredRun, updateRun } from "../../store/runs.ts";
import type { Db } from "../../store/schema.ts";
import { loadTask } from "../../store/tasks.ts";
import type { Services } from "../services.ts";
import { assignmentFor, messagesFor } from "./assignment.ts";
import { type AttemptNote, notesFor } from "./earlier-attempts.ts";

/** Beyond the agent's own time, for the checkout, `setup` and the report. */
const GRACE_MINUTES = 45;

/** Hands a run to its job. Asked again, it gives the same assignment. Call it with a transaction as `db`. */
export async function startRun(
  { db, clock, uptime }: Services,
  { run, config, providers }: { run: StoredRun; config: Config; providers: Provider[] },
): Promise<Assignment | null> {
  const runs = await loadRuns(db, run.taskId);
  if (runs.find(({ id }) => id === run.id)?.status !== "dispatched") return (await loadAssignment(db, run.id)) ?? null;

  const messages = messagesFor(run, { runs, ledger: await loadLedger(db, run.taskId) });
  const memory = await recall(db, { run, config, now: clock.now() });
  const assignment = assignmentFor(run, {
    config,
    providers,
    runs,
    memory,
    messages: messages.map(({ text }) => text),
  });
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

export interface Memory {
  helped: AssignedCodebase["helped"];
  notes: AttemptNote[];
}

/** What the store holds from other tasks for this run. A judge gets none of it. */
export async function recall(db: Db, given: { run: StoredRun; config: Config; now: number }): Promise<Memory> {
  const { run, config, now } = given;
  if (run.request.readOnly || run.request.role === "prover") return { helped: {}, notes: [] };
  const task = await loadTask(db, run.taskId);
  return {
    helped: config.codebase.lessons ? await helpedIn(db, task.repo_id, now) : {},
    notes: await notesFor(db, task),
  };
}
