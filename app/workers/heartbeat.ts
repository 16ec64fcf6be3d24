import type { Heartbeat, HeartbeatReply } from "../../action/protocol/messages.ts";
import { isActive } from "../pipeline/run.ts";
import type { Services } from "../services.ts";
import { loadLedger } from "../store/ledger.ts";
import { loadRuns, type StoredRun } from "../store/runs.ts";
import type { Db } from "../store/schema.ts";
import { messagesFor } from "./assignment.ts";
import { type Caller, runNamed } from "./caller.ts";

/** Totals only go up, whatever order they arrive in. */
export async function saveProgress(db: Db, run: StoredRun, { usage, steered }: Heartbeat): Promise<void> {
  const told = JSON.stringify([...new Set([...run.told, ...steered])]);
  await db
    .updateTable("runs")
    .set({ ...usage, told })
    .where("id", "=", run.id)
    .where("cost_usd", "<=", usage.cost_usd)
    .execute();
}

export async function heartbeat({ db, uptime }: Services, caller: Caller, beat: Heartbeat): Promise<HeartbeatReply> {
  const run = runNamed(caller, beat.run);
  await saveProgress(db, run, beat);
  await db.updateTable("jobs").set({ heard_at: uptime.now(), tainted: 1 }).where("id", "=", caller.job.id).execute();
  if (!isActive(run)) return { cancel: true, steering: [] };
  const history = { runs: await loadRuns(db, run.taskId), ledger: await loadLedger(db, run.taskId) };
  return { cancel: false, steering: messagesFor(run, history) };
}
