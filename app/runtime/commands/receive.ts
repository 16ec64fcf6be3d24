import { entries } from "../../engine/ledger.ts";
import { approveChildren } from "../../features/graph/approve-children.ts";
import { carryOut } from "../../features/spending/index.ts";
import type { RepoApi } from "../../github/app.ts";
import { githubThread } from "../../github/threads.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import { type IssueRef, latestTask, type Task, taskOfPull } from "../../store/tasks.ts";
import { visibleText } from "../../text/visible.ts";
import { listed } from "../../text/words.ts";
import type { Comment, Service, Thread } from "../../trackers/tracker.ts";
import { replyOnce } from "../../trackers/tracker.ts";
import { startWork } from "../inbox/start.ts";
import { authorise, type Services, trackerFor } from "../services.ts";
import { authoriseStart, STARTERS_COMMANDS } from "../trackers.ts";
import { type ParsedCommand, parseCommand } from "./parse.ts";
import { helpText, mistakeIn, startArguments } from "./usage.ts";

/** Where a comment was written. `issue_ref` is the pull request's number when `onPull` is set. */
export interface Origin extends IssueRef {
  api: RepoApi;
  onPull: boolean;
  /** For a Linear ticket with no open task, every repository that it may go to. `api` is of the first. */
  choices?: string[];
}

export const NOT_ALLOWED = {
  github: "Only people with write access to this repository can direct Legion.",
  linear: "Only the people whom Legion's operator has listed can direct it from Linear.",
};

const ONLY_APPROVERS = "You may start and steer work. That command is for those whom the operator lists as approvers.";

export function commandKey(service: Service, comment: Comment): string {
  return `command:${service}:${comment.id}`;
}

export function takenFromReview(name: string): string {
  return `Legion has taken \`/legion ${name}\` from the review.`;
}

/** Each person is told once on each thread, however often they try. */
export function refuse(thread: Thread, personId: string): Promise<void> {
  return replyOnce(thread, `refused:${personId}`, NOT_ALLOWED[thread.service]);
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
  const asker = { api, service, person: comment.author };
  // A route may leave out an approval, so picking one is an approver's right.
  const picksRoute = command.name === "start" && startArguments(visibleText(command.argument)).route !== undefined;
  const by = await (STARTERS_COMMANDS.includes(command.name) && !picksRoute ? authoriseStart : authorise)(
    services,
    asker,
  );
  if (!by) {
    const isStarter = service === "linear" && (await authoriseStart(services, asker));
    return isStarter ? reply(ONLY_APPROVERS) : refuse(thread, comment.author?.id ?? "");
  }
  const mistake = mistakeIn(command);
  if (mistake) return reply(mistake);
  if (command.name === "help") return reply(helpText());

  if (command.name === "start") {
    if (onPull) return reply("Work starts from an issue or a ticket. Say `/legion start` there.");
    if (!(await trackerFor(services, api, origin).read())?.open) return reply("Reopen this first: it is closed.");
    const fact = { kind: "start", trigger: "command", by, ...startArguments(visibleText(command.argument)) } as const;
    await startWork(services, origin, { trigger: `comment:${comment.id}`, fact });
    return thread.react(comment.id, "accepted");
  }

  const task = await taskAt(services, origin);
  const done = await carryOut(services, { origin, comment, task, by, ...command });
  if (done) return reply(done);
  if (!task) return reply("Legion has no task here. `/legion start` on an issue begins one.");
  const forChildren = command.name === "approve" && task.view.standing?.needs !== "issue-approval";
  const approved = forChildren ? await approveChildren(services, { parent: task, comment, by }) : [];
  if (approved.length > 0) return reply(`Your approval is passed on to ${listed(approved)}.`);
  await enter(services, { task, origin, comment, by, ...command });
}

/** A plain reply to an escalation starts the work again. Anyone else's comment is just talk, and gets no answer. */
export async function receiveAnswer(services: Services, origin: Origin, comment: Comment): Promise<void> {
  const task = await taskAt(services, origin);
  if (task?.state !== "open" || !task.view.standing?.takesAnswer) return;
  const report = entries(await loadLedger(services.db, task.id), "posted").findLast(({ key }) =>
    key.startsWith("escalation:"),
  );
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
