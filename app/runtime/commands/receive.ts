import { lastEscalation } from "../../engine/ledger.ts";
import { githubThread } from "../../github/threads.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import { latestTask, type Task, taskOfPull } from "../../store/tasks.ts";
import { code } from "../../text/inert.ts";
import { visibleText } from "../../text/visible.ts";
import { listed } from "../../text/words.ts";
import { type Comment, replyOnce, type Service, type Thread } from "../../trackers/tracker.ts";
import type { Given } from "../feature.ts";
import type { Origin } from "../inbox/signal.ts";
import type { Services } from "../services.ts";
import { authoriseStart, identify, trackerFor, trackerService } from "../trackers.ts";
import { type ParsedCommand, parseCommand } from "./parse.ts";
import { commandNamed, commandsOf, mistakeIn } from "./usage.ts";

const ONLY_APPROVERS = "You may start and steer work. That command is for those whom the operator lists as approvers.";

export function commandKey(service: Service, comment: Comment): string {
  return `command:${service}:${comment.id}`;
}

export function takenFromReview(name: string): string {
  return `Legion has taken \`/legion ${name}\` from the review.`;
}

/** Each person is told once on each thread, however often they try. */
export function refuse(services: Services, thread: Thread, personId: string): Promise<void> {
  return replyOnce(thread, `refused:${personId}`, trackerService(services, thread.service).notAllowed);
}

/** Takes a new comment. A command for a task enters its ledger, and is answered once the task has acted on it. */
export async function receiveComment(services: Services, origin: Origin, comment: Comment): Promise<void> {
  if (comment.byLegion || !comment.author || comment.author.bot) return;
  const command = parseCommand(comment.body);
  return command ? receiveCommand(services, { origin, comment, command }) : receiveAnswer(services, origin, comment);
}

export async function receiveCommand(
  services: Services,
  { origin, comment, command }: { origin: Origin; comment: Comment; command: ParsedCommand },
): Promise<void> {
  const { api, onPull, service, issue_ref } = origin;
  const thread = onPull ? githubThread(api, Number(issue_ref)) : trackerFor(services, api, origin);
  const reply = (body: string) => replyOnce(thread, `reply:${comment.id}`, body, { type: "response" });
  const known = commandNamed(services, command.name);
  const who = await identify(services, { api, service, person: comment.author });
  if (!who) return refuse(services, thread, comment.author?.id ?? "");
  if (!who.mayApprove && !known?.forStarters?.(command.argument)) return reply(ONLY_APPROVERS);

  const mistake = mistakeIn(command, commandsOf(services));
  if (mistake) return reply(mistake);
  const { choices = [] } = origin;
  if (known?.needsRepository && choices.length > 1) {
    return reply(
      `This ticket could belong to ${listed(choices.map(code))}. Say that on one whose repository is known.`,
    );
  }
  const answer = await known?.run(services, {
    origin,
    comment,
    task: await taskAt(services, origin),
    by: who.name,
    ...command,
  });
  if (answer) await reply(answer);
}

/** The `run` of a command that steps act on. It enters the ledger, and is answered once the task has been visited. */
export async function handToTask(services: Services, { task, ...given }: Given): Promise<string | undefined> {
  if (!task) return "Legion has no task here. `/legion start` on an issue begins one.";
  for (const feature of services.features) {
    const reply = await feature.onCommand?.(services, { ...given, task });
    if (reply) return reply;
  }
  await enter(services, { ...given, task });
  return undefined;
}

/** A plain reply to an escalation starts the work again. Anyone else's comment is just talk, and gets no answer. */
export async function receiveAnswer(services: Services, origin: Origin, comment: Comment): Promise<void> {
  const task = await taskAt(services, origin);
  if (task?.state !== "open" || !task.view.standing?.takesAnswer) return;
  const report = lastEscalation(await loadLedger(services.db, task.id));
  if (report?.service === origin.service && comment.position < report.position) return;
  const by = await authoriseStart(services, { ...origin, person: comment.author });
  if (by) await enter(services, { task, origin, comment, by, name: "answer", argument: comment.body });
}

function taskAt({ db }: Services, origin: Origin): Promise<Task | undefined> {
  return origin.onPull ? taskOfPull(db, origin.repo_id, Number(origin.issue_ref)) : latestTask(db, origin);
}

export async function enter(
  { db, clock, wake }: Services,
  given: {
    task: Task;
    origin: Pick<Origin, "service" | "onPull">;
    comment: Comment;
    by: string;
    name: string;
    argument: string;
  },
): Promise<void> {
  const { task, origin, comment, by, name } = given;
  const place = {
    thread: origin.onPull ? "pull" : "issue",
    service: origin.service,
    position: comment.position,
  } as const;
  const fact = {
    kind: "command",
    name,
    argument: visibleText(given.argument),
    by,
    commentId: comment.id,
    head: task.head_sha ?? undefined,
    reviewedSha: comment.reviewedSha,
    ...place,
  } as const;
  await record(db, { taskId: task.id, key: commandKey(origin.service, comment), fact, now: clock.now() });
  await wake([task.id]);
}
