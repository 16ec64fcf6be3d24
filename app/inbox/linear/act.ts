import { authoriseStart } from "../../commands/authority.ts";
import { parseCommand } from "../../commands/parse.ts";
import { isSessionThread } from "../../linear/sessions.ts";
import { linearOf, type Services } from "../../services.ts";
import type { Task } from "../../store/tasks.ts";
import type { Comment } from "../../trackers/tracker.ts";
import type { Signal } from "../signal.ts";
import { pendingStart, startWork } from "../start.ts";
import { takeChoice } from "./choice.ts";
import { cancelIfHandedOver } from "./handover.ts";
import { receivePrompt, receiveSession } from "./sessions.ts";
import { ticketVenue } from "./venue.ts";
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
  const venue = (await pendingStart(services, issueId)) && (await ticketVenue(services, ticket));
  return venue ? takeChoice(services, venue, comment) : false;
}

/** A new label or project can answer the question of which repository a ticket is for. */
async function startIfSettled(services: Services, ticket: Ticket): Promise<void> {
  const start = await pendingStart(services, ticket.issueId);
  if (!start) return;
  const open = (await linearOf(services).tracker(ticket.issueId).read())?.open;
  const venue = open ? await ticketVenue(services, ticket) : undefined;
  if (!venue) await services.db.deleteFrom("linear_questions").where("issue_id", "=", ticket.issueId).execute();
  else if (venue.choices?.length === 1) await startWork(services, venue, start);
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
  const venue = await ticketVenue(services, ticket);
  const by = venue && (await authoriseStart(services, { ...venue, person: delegation.by }));
  if (!venue || !by) return;
  const fact = { kind: "start", trigger: "delegation", by } as const;
  await startWork(services, venue, { trigger: `delegation:${delegation.position}`, fact });
}
