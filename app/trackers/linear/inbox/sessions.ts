import { recorded } from "../../../engine/ledger.ts";
import type { Snapshot } from "../../../engine/snapshot.ts";
import { commandKey, enter, receiveAnswer, receiveCommand } from "../../../runtime/commands/receive.ts";
import { commandNamed, commandsOf } from "../../../runtime/commands/usage.ts";
import type { Origin } from "../../../runtime/inbox/signal.ts";
import { startWork } from "../../../runtime/inbox/start.ts";
import type { Services } from "../../../runtime/services.ts";
import { authoriseStart } from "../../../runtime/trackers.ts";
import type { Visit } from "../../../runtime/visit/context.ts";
import { isRead } from "../../../store/inbox.ts";
import { latestTask, type Task } from "../../../store/tasks.ts";
import { code } from "../../../text/inert.ts";
import { type Activity, APPROVAL_CHOICES, type Comment, type Person } from "../../tracker.ts";
import { currentSession, joinSession, saveSession } from "../sessions.ts";
import { type LinearAgent, linearOf, type Prompt } from "../workspace.ts";
import { pendingStart, takeChoice, ticketOrigin } from "./repository.ts";
import { commandFor, type Question } from "./words.ts";

interface SessionRef {
  issueId: string;
  sessionId: string;
}

export const NOT_LISTED = "Only the people whom Legion's operator has listed can direct it from Linear.";

const NO_REPOSITORY =
  "Legion's operator has named no repository for this ticket. That is set in `LINEAR_REPOSITORIES`.";
const OFFER: Activity = {
  type: "elicitation",
  body: "Shall Legion build this ticket as it is written? To add to it, reply `/legion start <goal>`.",
  choices: [{ label: "Start", value: "start" }],
};
const UNCLEAR: Activity = {
  type: "elicitation",
  body: "Plain words do not approve, so Legion did nothing. Press Approve, or say `/legion approve`.",
  choices: APPROVAL_CHOICES,
};

/** Linear shows an agent as unresponsive unless this comes within ten seconds. */
export function acknowledgeSession(agent: LinearAgent, place: SessionRef): Promise<void> {
  return agent.say(place, `opened:${place.sessionId}`, { type: "thought", body: "Legion is reading the ticket." });
}

export async function receiveSession(services: Services, place: SessionRef): Promise<void> {
  const { agent } = linearOf(services);
  const session = await agent?.session(place.sessionId);
  if (!agent || !session) return;
  await acknowledgeSession(agent, place);
  await saveSession(services.db, { id: place.sessionId, issueId: place.issueId, commentId: session.commentId });
  const admitted = await admit(services, { agent, place, person: session.creator, at: session.createdAt });
  if (!admitted) return;
  const { origin, by, task } = admitted;
  const { mention } = session;
  if (mention) {
    // The words of a comment that was there before may be someone else's.
    const comment = {
      ...mention,
      author: session.creator,
      body: mention.author?.id === session.creator?.id ? mention.body : "",
    };
    return receiveWords(services, { agent, place, origin, task, comment });
  }
  if (!(await linearOf(services).tracker(place.issueId).read())?.open) {
    return agent.say(place, `closed:${place.sessionId}`, {
      type: "response",
      body: "Reopen this first: it is closed.",
    });
  }
  // A triage rule's session names the assignee, who may never have seen the ticket.
  if ((await agent.delegation(place.issueId))?.by?.id !== session.creator?.id) {
    return task?.state === "open" ? services.wake([task.id]) : agent.say(place, `offer:${place.sessionId}`, OFFER);
  }
  const fact = { kind: "start", trigger: "delegation", by } as const;
  await startWork(services, origin, { trigger: `session:${place.sessionId}`, fact });
}

export async function receivePrompt(services: Services, issueId: string, prompt: Prompt): Promise<void> {
  const { agent } = linearOf(services);
  if (!agent) return;
  const place = { issueId, sessionId: prompt.sessionId };
  if (prompt.stop) return stop(services, { agent, place, prompt });
  const { comment } = prompt;
  await saveSession(services.db, { id: place.sessionId, issueId });
  const admitted = await admit(services, { agent, place, person: comment.author, at: comment.position });
  if (admitted) await receiveWords(services, { agent, place, ...admitted, comment });
}

/** Makes the session the ticket's own if this person may direct Legion, and otherwise says why not. */
async function admit(
  services: Services,
  { agent, place, person, at }: { agent: LinearAgent; place: SessionRef; person: Person | undefined; at: number },
) {
  const { issueId, sessionId } = place;
  const task = await latestTask(services.db, { service: "linear", issue_ref: issueId });
  const origin = await ticketOrigin(services, { issueId, task });
  const by = origin && (await authoriseStart(services, { ...origin, person }));
  if (!origin || !by) {
    const body = origin ? NOT_LISTED : NO_REPOSITORY;
    await agent.say(place, `declined:${sessionId}:${person?.id}`, { type: "response", body });
    return undefined;
  }
  await joinSession(services.db, { id: sessionId, issueId, at });
  return { origin, by, task };
}

function questionOf(task: Task | undefined): Question {
  if (task?.state !== "open") return "start";
  const { needs, takesAnswer } = task.view.standing ?? {};
  if (takesAnswer) return "escalation";
  return needs === "issue-approval" || needs === "pull-approval" ? "approval" : undefined;
}

async function receiveWords(
  services: Services,
  given: { agent: LinearAgent; place: SessionRef; origin: Origin; task: Task | undefined; comment: Comment },
): Promise<void> {
  const { agent, place, origin, task, comment } = given;
  if (await takeChoice(services, origin, comment)) return;
  const question = questionOf(task);
  const command = commandFor(comment.body, question, commandsOf(services));
  const say = (activity: Activity) => agent.say(place, `heard:${comment.id}`, activity);
  if (command) {
    if (command.name === "answer") {
      await say({ type: "thought", body: "Legion takes that as the answer to its question." });
      return receiveAnswer(services, origin, comment);
    }
    const taken = `Legion takes that as ${code(`/legion ${command.name.slice(0, 40)}`)}.`;
    await say({ type: "thought", body: command.name === "ask" ? "Legion is reading that." : taken });
    return receiveCommand(services, { origin, comment, command });
  }
  if (question !== "start") return say(UNCLEAR);
  if (!(await pendingStart(services, place.issueId))) return say(OFFER);
  const choices = (origin.choices ?? []).map((name) => ({ label: name, value: name }));
  await say({ type: "elicitation", body: "That names none of the ticket's repositories. Which is it for?", choices });
}

/** Anyone may stop Legion, just as anyone may take the ticket away from it. */
async function stop(
  services: Services,
  given: { agent: LinearAgent; place: SessionRef; prompt: Prompt },
): Promise<void> {
  const { db } = services;
  const { agent, place, prompt } = given;
  const { issueId } = place;
  const person = prompt.comment.author && (await linearOf(services).person(prompt.comment.author.id));
  const task = await latestTask(db, { service: "linear", issue_ref: issueId });
  const stops = task?.state === "open";
  await db.deleteFrom("linear_questions").where("issue_id", "=", issueId).execute();
  if (stops) {
    const origin = { service: "linear", onPull: false } as const;
    const by = person?.name ?? "a Linear user";
    await enter(services, { task, origin, comment: prompt.comment, by, name: "cancel", argument: "" });
  }
  // The task's own session hears the last word when the task has ended.
  if (stops && (await currentSession(db, issueId))?.id === place.sessionId) return;
  await agent.say(place, `stopped:${prompt.id}`, { type: "response", body: "Legion has stopped." });
}

export async function takePrompts(visit: Visit, ledger: Snapshot["ledger"]): Promise<void> {
  const { db, linear, task } = visit;
  const sessions = await db.selectFrom("linear_sessions").select("id").where("issue_id", "=", task.issue_ref).execute();
  if (!linear?.agent || sessions.length === 0) return;
  for (const prompt of await linear.agent.prompts({
    since: task.created_at,
    sessionIds: sessions.map(({ id }) => id),
  })) {
    if (recorded(ledger, commandKey("linear", prompt.comment)) || (await isRead(visit.db, `prompt:${prompt.id}`)))
      continue;
    const command = commandFor(prompt.comment.body, "approval", commandsOf(visit));
    if (prompt.stop) await receivePrompt(visit, task.issue_ref, prompt);
    else if (command && commandNamed(visit, command.name)?.objects) {
      // The task has left the question behind, so the words are taken as they were meant when it was open.
      const comment = { ...prompt.comment, body: `/legion ${command.name} ${command.argument}` };
      await receivePrompt(visit, task.issue_ref, { ...prompt, comment });
    }
  }
}
