import type { RepoApi } from "../github/app.ts";
import { githubThread } from "../github/threads.ts";
import { authorise, type Services, trackerFor } from "../services.ts";
import { record } from "../store/ledger.ts";
import { type IssueRef, latestTask, startTask, taskOfPull } from "../store/tasks.ts";
import { visibleText } from "../text/visible.ts";
import type { Comment, Service, Thread } from "../trackers/tracker.ts";
import { parseCommand } from "./parse.ts";
import { helpText, mistakeIn } from "./table.ts";

/** Where a comment was written. `issue_ref` is the pull request's number when `onPull` is set. */
export interface Venue extends IssueRef {
  api: RepoApi;
  onPull: boolean;
}

const NOT_ALLOWED = {
  github: "Only people with write access to this repository can direct Legion.",
  linear: "Only the people whom Legion's operator has listed can direct it from Linear.",
};

export function commandKey(service: Service, comment: Comment): string {
  return `command:${service}:${comment.id}`;
}

export async function replyOnce(thread: Thread, key: string, body: string): Promise<void> {
  if ((await thread.find(key)).length === 0) await thread.post(key, body);
}

/** Each person is told once on each thread, however often they try. */
export function refuse(thread: Thread, personId: string): Promise<void> {
  return replyOnce(thread, `refused:${personId}`, NOT_ALLOWED[thread.service]);
}

/** Takes a new comment. A command for a task enters its ledger, and is answered once the task has acted on it. */
export async function receiveComment(services: Services, venue: Venue, comment: Comment): Promise<void> {
  const { db, clock } = services;
  const { api, onPull, ...issue } = venue;
  const command = parseCommand(comment.body);
  if (!command || comment.byLegion || !comment.author || comment.author.bot) return;

  const thread = onPull ? githubThread(api, Number(issue.issue_ref)) : trackerFor(services, api, issue);
  const reply = (body: string) => replyOnce(thread, `reply:${comment.id}`, body);
  const by = await authorise(services, { api, service: issue.service, person: comment.author });
  if (!by) return refuse(thread, comment.author.id);
  const mistake = mistakeIn(command);
  if (mistake) return reply(mistake);
  if (command.name === "help") return reply(helpText());

  if (command.name === "start") {
    if (onPull) return reply("Work starts from an issue or a ticket. Say `/legion start` there.");
    if (!(await trackerFor(services, api, issue).read())?.open) return reply("Reopen this first: it is closed.");
    const fact = { kind: "start", trigger: "command", by } as const;
    const id = await startTask(db, { issue, trigger: `comment:${comment.id}`, fact, now: clock.now() });
    if (id) await services.wake([id]);
    return thread.react(comment.id, "accepted");
  }

  const task = await (onPull ? taskOfPull(db, issue.repo_id, Number(issue.issue_ref)) : latestTask(db, issue));
  if (!task) return reply("Legion has no task here. `/legion start` on an issue begins one.");
  await record(db, {
    taskId: task.id,
    key: commandKey(issue.service, comment),
    fact: {
      kind: "command",
      name: command.name,
      argument: visibleText(command.argument),
      by,
      commentId: comment.id,
      thread: onPull ? "pull" : "issue",
      service: issue.service,
      position: comment.position,
    },
    now: clock.now(),
  });
  await services.wake([task.id]);
}
