import { START_LABEL } from "../../engine/labels.ts";
import { githubThread } from "../../github/threads.ts";
import { liveJobsIn, updateJob } from "../../store/jobs.ts";
import { findRepository, saveRepository } from "../../store/repositories.ts";
import { latestTask, type Task, taskIds, taskOfPull, triggerIsUsed } from "../../store/tasks.ts";
import { type Comment, removeRepeatedReplies } from "../../trackers/tracker.ts";
import { parseCommand } from "../commands/parse.ts";
import { receiveComment, refuse } from "../commands/receive.ts";
import type { Services } from "../services.ts";
import { authoriseStart, trackerFor, trackerService } from "../trackers.ts";
import { receiveReviewCommand } from "./reviews.ts";
import type { Origin, Signal, Subject } from "./signal.ts";
import { startWork } from "./start.ts";

export async function actOn(services: Services, signal: Signal): Promise<void> {
  const { db, wake } = services;
  // Legion already knows what it did itself.
  if (signal.sender?.endsWith("[bot]") && signal.sender === (await services.github.login())) return;
  const task = await taskAbout(services, signal);
  for (const feature of services.features) if (await feature.onSignal?.(services, signal, task)) return;

  if ("subject" in signal) return actOnSubject(services, signal, task);
  if (signal.kind === "merge-group") return wake(task?.branch ? [task.id] : []);
  if (signal.kind === "config-changed") return wake(await taskIds(db, { repo_id: signal.repo.id, state: "open" }));
  if (signal.kind !== "job-ended") return;
  const jobs = await liveJobsIn(db, signal.repo.id);
  const job = jobs.find(({ id, workflow_run_id }) => workflow_run_id === signal.runId || signal.title.includes(id));
  if (!job) return;
  await updateJob(db, { id: job.id }, { reported_over: 1 });
  await wake([job.task_id]);
}

async function actOnSubject(
  services: Services,
  signal: Extract<Signal, { subject: Subject }>,
  task: Task | undefined,
): Promise<void> {
  const { subject } = signal;
  if (signal.kind === "stalled") return tidyReplies(services, subject);
  if (signal.kind === "comment") return actOnComment(services, { subject, task, comment: signal.comment });

  if (task?.state === "open" && !canIgnore(task, signal)) await services.wake([task.id]);
  if (signal.kind === "changed") await wakeBlocked(services, subject);
  const origin = signal.kind === "labelled" && (await originOf(services, subject, task));
  if (origin) await startByLabel(services, origin, { hasTask: task?.state === "open" });
}

/**
 * Whether the change is one that Legion made itself, to a task at work. One that waits for a person reads it even so,
 * since all its later looks then cost nothing. A visit under way may be about to save an older gist.
 */
function canIgnore({ view, lease_until }: Task, { gist }: Signal): boolean {
  return gist !== undefined && gist === view.gist && !view.standing?.needs && lease_until === null;
}

async function actOnComment(
  services: Services,
  { subject, task, comment }: { subject: Subject; task: Task | undefined; comment: Comment },
): Promise<void> {
  const open = task?.state === "open" ? task : undefined;
  if (!parseCommand(comment.body)) {
    if (comment.reviewedSha !== undefined) return services.wake(open ? [open.id] : []);
    if (!open?.view.standing?.takesAnswer) return;
  }
  const origin = await originOf(services, subject, task);
  if (!origin) return;
  if (comment.reviewedSha === undefined) return receiveComment(services, origin, comment);
  await receiveReviewCommand(services, origin, comment);
  // Whatever became of its command, the review has a verdict of its own.
  if (open) await services.wake([open.id]);
}

/** An uninstall also takes an event from its reader, and that repository must stay forgotten. */
async function tidyReplies({ db, github }: Services, subject: Subject): Promise<void> {
  if (!("repo" in subject)) return;
  const repository = await findRepository(db, subject.repo.id);
  if (repository) await removeRepeatedReplies(githubThread(await github.repo(repository), subject.number));
}

/** Any change to an issue may be the closing that another has been waiting for. */
async function wakeBlocked({ db, wake }: Services, subject: Subject): Promise<void> {
  const near = "repo" in subject && { repo_id: subject.repo.id };
  await wake(await taskIds(db, { state: "open", blocked: 1, service: subject.service, ...near }));
}

async function taskAbout({ db }: Services, signal: Signal): Promise<Task | undefined> {
  if (signal.kind === "merge-group") return taskOfPull(db, signal.repo.id, signal.number);
  if (!("subject" in signal)) return undefined;
  const { subject } = signal;
  if (!("repo" in subject)) return latestTask(db, { service: subject.service, issue_ref: subject.issueId });
  if (subject.isPull) return taskOfPull(db, subject.repo.id, subject.number);
  return latestTask(db, { service: "github", issue_ref: String(subject.number), repo_id: subject.repo.id });
}

export async function originOf(
  services: Services,
  subject: Subject,
  task: Task | undefined,
): Promise<Origin | undefined> {
  const { db, github, clock } = services;
  if ("repo" in subject) {
    const api = await github.repo(await saveRepository(db, subject.repo, clock.now()));
    return { api, service: "github", repo_id: api.id, issue_ref: String(subject.number), onPull: subject.isPull };
  }
  return trackerService(services, subject.service).locate?.(services, { issueId: subject.issueId, task });
}

/** An issue form can add the label for anyone, so it counts only from a person who could have said `/legion start`. */
async function startByLabel(services: Services, origin: Origin, { hasTask }: { hasTask: boolean }): Promise<void> {
  const { api, onPull, service } = origin;
  const tracker = trackerFor(services, api, origin);
  // With a task at work the label is nearly always the one that started it, and its history alone shows that.
  const [events, early] = await Promise.all([tracker.labelEvents(), hasTask ? undefined : tracker.read()]);
  const added = events.findLast((event) => event.label === START_LABEL);
  const trigger = `label:${added?.position}`;
  if (await triggerIsUsed(services.db, origin, trigger)) return;
  const found = hasTask ? await tracker.read() : early;
  if (onPull || !found?.open || !found.labels.includes(START_LABEL)) return;
  if (!added) throw new Error("The issue's history does not show the label yet.");

  const by = await authoriseStart(services, { api, service, person: added.by });
  if (!by) return added.by?.bot === false ? refuse(services, tracker, added.by.id) : undefined;
  const fact = { kind: "start", trigger: "label", by } as const;
  await startWork(services, origin, { trigger, fact });
}
