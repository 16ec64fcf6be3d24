import { MINUTE } from "../../../clock.ts";
import { START_LABEL } from "../../../engine/labels.ts";
import type { Inbox } from "../../../runtime/inbox/inbox.ts";
import { commentEvent, type InboxEvent } from "../../../runtime/inbox/signal.ts";
import type { Services } from "../../../runtime/services.ts";
import { readMeta, writeMeta } from "../../../store/meta.ts";
import { openTasks } from "../../../store/tasks.ts";
import { Lockout, noteLockout } from "../lockout.ts";
import type { Changes, LinearEvent, LinearWorkspace, Watch } from "../workspace.ts";

const CURSOR = "linear-cursor";
/** Each poll reads this far back, for a clock that is a little wrong or a change that Linear is slow to list. */
const OVERLAP_MS = 2 * MINUTE;

interface Cursor {
  since: number;
  /** Until one poll has succeeded, tickets count however old they are. */
  everyTicket?: boolean;
}

/** Posts what has changed in Linear to the inbox, as its webhooks would have. */
export async function pollLinear(services: Services, linear: LinearWorkspace, inbox: Inbox): Promise<void> {
  const { db, clock, wake } = services;
  const next = { since: clock.now() - OVERLAP_MS };
  const saved = await readMeta(db, CURSOR);
  const cursor: Cursor = saved ? JSON.parse(saved) : await saveCursor(services, { ...next, everyTicket: true });
  const open = await openTasks(db, { service: "linear" });
  const questions = await db.selectFrom("linear_questions").select("issue_id").execute();
  const working = new Set(open.map(({ issue_ref }) => issue_ref));

  const { tickets, unblocked, events } = await readChanges(services, linear, {
    ...cursor,
    label: START_LABEL,
    tickets: [...working, ...questions.map(({ issue_id }) => issue_id)],
    blocked: open.filter(({ blocked }) => blocked).map(({ issue_ref }) => issue_ref),
  });
  // A session comes before its ticket, as it knows better who delegated it.
  const letters = [
    ...events.filter(({ kind }) => kind === "session").map((event) => linearInboxEvent("", event)),
    ...tickets.flatMap((ticket) => ticketEvents(ticket, working.has(ticket.id))),
    ...events.filter(({ kind }) => kind !== "session").map((event) => linearInboxEvent("", event)),
  ];
  await Promise.all(letters.map((letter) => letter && inbox.add(letter)));
  await wake(open.filter(({ view, issue_ref }) => view.behind || unblocked.includes(issue_ref)).map(({ id }) => id));
  await saveCursor(services, next);
}

async function readChanges({ db, log }: Services, linear: LinearWorkspace, watch: Watch): Promise<Changes> {
  try {
    const changes = await linear.changes(watch);
    if (await noteLockout(db, undefined)) log.info("Linear accepts Legion again");
    return changes;
  } catch (error) {
    if (error instanceof Lockout && (await noteLockout(db, error))) log.error(error.message);
    throw error;
  }
}

function ticketEvents(
  { id, updatedAt, labelled, delegated }: Changes["tickets"][number],
  working: boolean,
): InboxEvent[] {
  const kinds: ("changed" | "labelled" | "delegated")[] = [labelled && !working ? "labelled" : "changed"];
  if (delegated && !working) kinds.push("delegated");
  const subject = { service: "linear", issueId: id } as const;
  return kinds.map((kind) => ({ id: `poll:${id}:${updatedAt}:${kind}`, signal: { kind, subject } }));
}

async function saveCursor({ db }: Services, cursor: Cursor): Promise<Cursor> {
  await writeMeta(db, CURSOR, JSON.stringify(cursor));
  return cursor;
}

/** What has an id of its own is known by that, so that it counts once whether a webhook or a poll brings it. */
export function linearInboxEvent(deliveryId: string, event: LinearEvent): InboxEvent | undefined {
  const id = `linear:${deliveryId}`;
  if (event.kind === "revoked") return { id, signal: event };
  const subject = { service: "linear", issueId: event.issueId } as const;
  switch (event.kind) {
    case "issue":
      return { id, signal: { kind: event.labelsAdded.includes(START_LABEL) ? "labelled" : "changed", subject } };
    case "comment":
      return commentEvent(subject, event.comment);
    case "session":
      return { id: `session:${event.sessionId}`, signal: { kind: "session", subject, sessionId: event.sessionId } };
    case "prompt":
      return { id: `prompt:${event.prompt.id}`, signal: { kind: "prompt", subject, prompt: event.prompt } };
  }
}
