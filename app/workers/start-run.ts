import type { Assignment } from "../../action/protocol/assignment.ts";
import type { Provider } from "../../action/protocol/providers.ts";
import { MINUTE } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import { recall } from "../memory/recall.ts";
import type { Services } from "../services.ts";
import { loadLedger } from "../store/ledger.ts";
import { loadAssignment, loadRuns, type StoredRun } from "../store/runs.ts";
import { assignmentFor, messagesFor } from "./assignment.ts";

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
  await db
    .updateTable("runs")
    .set({
      status: "running",
      agent: assignment.agent && JSON.stringify(assignment.agent),
      assignment: JSON.stringify(assignment),
      told: JSON.stringify(messages.map(({ id }) => id)),
      started_at: clock.now(),
    })
    .where("id", "=", run.id)
    .execute();
  const expires_at = Math.ceil(uptime.now() + (config.limits.run_minutes + GRACE_MINUTES) * MINUTE);
  await db
    .updateTable("jobs")
    .set({ heard_at: uptime.now(), expires_at })
    .where("id", "=", run.jobId ?? "")
    .execute();
  return assignment;
}
