import { MINUTE } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { asks } from "../../engine/approvals.ts";
import { lastEscalation } from "../../engine/ledger.ts";
import { isActive } from "../../engine/run.ts";
import type { Snapshot } from "../../engine/snapshot.ts";
import { loadLedger } from "../../store/ledger.ts";
import type { Standing, TaskState, TaskView } from "../../store/tasks.ts";
import { clip } from "../../text/shorten.ts";
import {
  type Activity,
  APPROVAL_CHOICES,
  ESCALATION_CHOICES,
  type Outline,
  type Session,
} from "../../trackers/tracker.ts";
import { updateTask, type Visit } from "./context.ts";
import { explanation } from "./wording.ts";

/** Linear calls a session stale after half an hour of silence. */
const SILENCE_MS = 20 * MINUTE;

interface Showing {
  state: TaskState;
  standing: Standing;
  snapshot: Snapshot;
}

/** Keeps an agent session's plan, links and last activity in step with the task. */
export async function showSession(visit: Visit, showing: Showing): Promise<void> {
  const { task, clock } = visit;
  const session = await visit.tracker.session?.();
  if (!session) return;
  const last = task.view.session;
  const shown = last?.id === session.id ? last : { id: session.id, count: last?.count ?? 0, saidAt: 0 };

  const outline = outlineOf(task.view, showing);
  if (digest(outline) !== shown.outline) await session.outline(outline);

  const { state, standing } = showing;
  const now = digest(
    state,
    standing.step,
    standing.kind,
    standing.needs ?? standing.reason,
    standing.needs === "person" && standing.reason,
  );
  const silent = state === "open" && !standing.needs && clock.now() - shown.saidAt > SILENCE_MS;
  const heartbeat = silent ? ({ type: "thought", body: "Still at work.", ephemeral: true } as const) : undefined;
  const activity = now === shown.standing ? heartbeat : await activityFor(visit, session, showing);
  // The count is saved afterwards, so a crash in between leads to the same key again.
  if (activity) await session.say(`task:${task.attempt}:${session.id}:${shown.count}:${now}`, activity);

  const said = activity && { count: shown.count + 1, saidAt: clock.now() };
  const next = { ...shown, outline: digest(outline), standing: now, ...said };
  if (digest(next) !== digest(last)) await updateTask(visit, { view: { session: next } });
}

async function activityFor(
  visit: Visit,
  session: Session,
  { state, standing }: Showing,
): Promise<Activity | undefined> {
  const { step, kind, needs, reason } = standing;
  const body = clip(explanation(state, standing), visit.tracker.maxLength);
  if (state !== "open") return { type: "response", body };
  if (!needs) return { type: "action", action: step || "task", parameter: clip(reason.split("\n")[0] ?? "", 300) };
  if (needs === "person" && kind !== "escalate") return { type: "elicitation", body, choices: [] };

  // An approval or an escalation has been asked in the session already, unless the session came later.
  const ledger = await loadLedger(visit.db, visit.task.id);
  const asked = needs === "person" ? lastEscalation(ledger) : asks(ledger).findLast(({ thread }) => thread === "issue");
  if (asked && asked.position >= session.since) return undefined;
  return { type: "elicitation", body, choices: needs === "person" ? ESCALATION_CHOICES : APPROVAL_CHOICES };
}

function outlineOf({ steps = [] }: TaskView, { state, snapshot: { pull, runs } }: Showing): Outline {
  const plan = steps.map(({ name, kind }): Outline["plan"][number] => {
    if (kind === "pass") return { content: name, status: "completed" };
    if (kind === "skip" || state !== "open") return { content: name, status: "canceled" };
    return { content: name, status: kind ? "inProgress" : "pending" };
  });
  const linked = runs.filter(({ url }) => url);
  const run = linked.findLast(isActive) ?? linked.at(-1);
  const links = [
    ...(pull ? [{ label: `Pull request #${pull.number}`, url: pull.url }] : []),
    ...(run?.url ? [{ label: "Actions run", url: run.url }] : []),
  ];
  return { plan, links };
}
