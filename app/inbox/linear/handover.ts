import { enter } from "../../commands/receive.ts";
import { entries } from "../../pipeline/ledger.ts";
import { linearOf, type Services } from "../../services.ts";
import { loadLedger } from "../../store/ledger.ts";
import type { Task } from "../../store/tasks.ts";

/** Whoever takes the ticket from Legion, or gives it to another agent, cancels its task, however that began. */
export async function cancelIfHandedOver(services: Services, task: Task): Promise<void> {
  // The pipeline itself ends a task that loses the delegation which started it.
  if (entries(await loadLedger(services.db, task.id), "start").some(({ trigger }) => trigger === "delegation")) return;
  const handover = await linearOf(services).handover(task.issue_ref);
  if (!handover || handover.at < task.created_at) return;
  const { id, at, by } = handover;
  const comment = { id, position: at, createdAt: at, body: "", url: "", author: by, byLegion: false, edited: false };
  const venue = { service: "linear", onPull: false } as const;
  await enter(services, { task, venue, comment, by: by?.name ?? "a Linear user", name: "cancel", argument: "" });
}
