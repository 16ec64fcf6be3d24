import { entries } from "../../../engine/ledger.ts";
import { parseCommand } from "../../../runtime/commands/parse.ts";
import { enter } from "../../../runtime/commands/receive.ts";
import type { Signal } from "../../../runtime/inbox/signal.ts";
import { startWork } from "../../../runtime/inbox/start.ts";
import type { Services } from "../../../runtime/services.ts";
import { authoriseStart } from "../../../runtime/trackers.ts";
import { loadLedger } from "../../../store/ledger.ts";
import type { Task } from "../../../store/tasks.ts";
import type { Comment } from "../../tracker.ts";
import { isSessionThread } from "../sessions.ts";
import { linearOf } from "../workspace.ts";
import { pendingStart, takeChoice, ticketOrigin } from "./repository.ts";
import { receivePrompt, receiveSession } from "./sessions.ts";
import { mentionsLegion } from "./words.ts";

interface Ticket {
  issueId: string;
  task: Task | undefined;
}

/** Does what only a ticket's signal can call for. Returns whether that was all there is to do. */
export async function actOnTicket(services: Services, ticket: Ticket, signal: Signal): Promise<boolean> {
  const { issueId } = ticket;
  switch (signal.kind) {
    case "session":
      await receiveSession(services, { issueId, sessionId: signal.sessionId });
      return true;
    case "prompt":
      await receivePrompt(services, issueId, signal.prompt);
      return true;
    case "delegated":
      await startByDelegation(services, ticket);
      return true;
    case "comment":
      return parseCommand(signal.comment.body) ? false : takePlainComment(services, ticket, signal.comment);
    default:
      if (ticket.task?.state === "open") await cancelIfHandedOver(services, ticket.task);
      await startIfSettled(services, ticket);
      return false;
  }
}

async function takePlainComment(services: Services, ticket: Ticket, comment: Comment): Promise<boolean> {
  const { issueId } = ticket;
  if (linearOf(services).agent) {
    // These arrive a second time through their session, where plain words mean more.
    if (mentionsLegion(comment.body)) return true;
    if (comment.parentId && (await isSessionThread(services.db, { issueId, commentId: comment.parentId }))) return true;
  }
  const origin = (await pendingStart(services, issueId)) && (await ticketOrigin(services, ticket));
  return origin ? takeChoice(services, origin, comment) : false;
}

/** A new label or project can answer the question of which repository a ticket is for. */
async function startIfSettled(services: Services, ticket: Ticket): Promise<void> {
  const start = await pendingStart(services, ticket.issueId);
  if (!start) return;
  const open = (await linearOf(services).tracker(ticket.issueId).read())?.open;
  const origin = open ? await ticketOrigin(services, ticket) : undefined;
  if (!origin) await services.db.deleteFrom("linear_questions").where("issue_id", "=", ticket.issueId).execute();
  else if (origin.choices?.length === 1) await startWork(services, origin, start);
}

/** For a delegation whose session was never heard of. One that is older than the last task's end has had its turn. */
async function startByDelegation(services: Services, ticket: Ticket): Promise<void> {
  const { issueId, task } = ticket;
  if (task?.state === "open") return services.wake([task.id]);
  if (await pendingStart(services, issueId)) return startIfSettled(services, ticket);
  const sessions = services.db.selectFrom("linear_sessions").select("joined_at").where("issue_id", "=", issueId);
  const heardAt = Math.max(task?.ended_at ?? 0, ...(await sessions.execute()).map(({ joined_at }) => joined_at ?? 0));
  const delegation = await linearOf(services).agent?.delegation(issueId);
  if (!delegation || delegation.position <= heardAt) return;
  const origin = await ticketOrigin(services, ticket);
  const by = origin && (await authoriseStart(services, { ...origin, person: delegation.by }));
  if (!origin || !by) return;
  const fact = { kind: "start", trigger: "delegation", by } as const;
  await startWork(services, origin, { trigger: `delegation:${delegation.position}`, fact });
}

/** Whoever takes the ticket from Legion, or gives it to another agent, cancels its task, however that began. */
export async function cancelIfHandedOver(services: Services, task: Task): Promise<void> {
  // The pipeline itself ends a task that loses the delegation which started it.
  if (entries(await loadLedger(services.db, task.id), "start").some(({ trigger }) => trigger === "delegation")) return;
  const handover = await linearOf(services).handover(task.issue_ref);
  if (!handover || handover.at < task.created_at) return;
  const { id, at, by } = handover;
  const comment = { id, position: at, createdAt: at, body: "", url: "", author: by, byLegion: false, edited: false };
  const origin = { service: "linear", onPull: false } as const;
  await enter(services, { task, origin, comment, by: by?.name ?? "a Linear user", name: "cancel", argument: "" });
}
