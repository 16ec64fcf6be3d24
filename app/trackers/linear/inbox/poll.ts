import { HOUR, MINUTE } from "../../../clock.ts";
import { START_LABEL } from "../../../engine/labels.ts";
import type { Feature } from "../../../runtime/feature.ts";
import type { InboxEvent } from "../../../runtime/inbox/signal.ts";
import type { Services } from "../../../runtime/services.ts";
import { readMeta, writeMeta } from "../../../store/meta.ts";
import { openTasks } from "../../../store/tasks.ts";
import { Lockout, noteLockout } from "../lockout.ts";
import type { Changes, LinearWorkspace, Watch } from "../workspace.ts";
import { linearInboxEvent, linearInstallUrl } from "./routes.ts";

const CURSOR = "linear-cursor";
/** Each poll reads this far back, for a clock that is a little wrong or a change that Linear is slow to list. */
const OVERLAP_MS = 2 * MINUTE;

interface Cursor {
  since: number;
  /** Until one poll has succeeded, tickets count however old they are. */
  everyTicket?: boolean;
}

/** Posts what has changed in Linear to the inbox, as its webhooks would have. */
async function pollLinear(services: Services, linear: LinearWorkspace): Promise<void> {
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
  const found = [
    ...events.filter(({ kind }) => kind === "session").map((event) => linearInboxEvent("", event)),
    ...tickets.flatMap((ticket) => ticketEvents(ticket, working.has(ticket.id))),
    ...events.filter(({ kind }) => kind !== "session").map((event) => linearInboxEvent("", event)),
  ];
  await Promise.all(found.map((event) => event && services.post(event)));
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

const POLL_SECONDS = 30;

/** While the agent is not installed, keeps a link to install it in the log, which only the operator reads. */
function installationCheck(services: Services): () => Promise<boolean> {
  const { linear, clock, log } = services;
  let offeredAt = Number.NEGATIVE_INFINITY;
  return async () => {
    if (!linear?.agent || (await linear.agent.installation.isInstalled())) return true;
    if (clock.now() - offeredAt < HOUR) return false;
    offeredAt = clock.now();
    log.warn(`Legion is not installed in Linear. A workspace admin can do that at ${await linearInstallUrl(services)}`);
    return false;
  };
}

export function linearPolls(services: Services): ReturnType<NonNullable<Feature["polls"]>> {
  const { settings, linear } = services;
  if (!linear) return [];
  const alone = settings.linear?.poll || !settings.linear?.webhookSecret;
  const isInstalled = installationCheck(services);
  const job = async () => {
    if (await isInstalled()) await pollLinear(services, linear);
  };
  return [{ name: "linear-poll", seconds: Math.min(settings.sweepSeconds, alone ? POLL_SECONDS : Infinity), job }];
}
