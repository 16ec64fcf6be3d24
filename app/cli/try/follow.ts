import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../clock.ts";
import type { TaskOverview } from "../../overview.ts";
import type { Sandbox } from "../../sandbox/start.ts";
import type { Progress } from "../local/progress.ts";
import { plainText } from "../plain-text.ts";
import type { Person, Request } from "./person.ts";

const LOOK_EVERY_MS = 100;
/** Several sweeps long. With no job under way, nothing else in the sandbox can move a task. */
const LONGEST_SILENCE = 2 * MINUTE;
const LAST_WORDS = 10 * SECOND;

export interface Ending {
  outcome: "merged" | "waiting" | "escalated" | "failed";
  why: string;
}

export interface FollowOptions {
  sandbox: Sandbox;
  person: Person;
  issue: number;
  progress: Progress;
  /** The comment that answers a request, or undefined to leave it open. */
  answer(request: Request): Promise<string | undefined>;
  signal: AbortSignal;
}

/** Watches the issue's task, and answers its requests, until it ends or can go no further. */
export async function follow({ sandbox, person, issue, progress, answer, signal }: FollowOptions): Promise<Ending> {
  const answered = new Set<string>();
  let lastNews = Date.now();
  for (;;) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    // Asked before the task is read, so that a standing which an event is about to change is not acted on.
    const settled = sandbox.github.activity().deliveries === 0;
    await sandbox.app.idle();
    const task = (await sandbox.app.tasks()).find(({ key }) => key === `#${issue}`);
    if ((task && progress.task(task)) || sandbox.github.activity().jobs > 0) lastNews = Date.now();
    if (Date.now() - lastNews > LONGEST_SILENCE)
      return { outcome: "failed", why: `Nothing has happened for two minutes.\n${explain(task)}` };
    if (!task || !settled) continue;

    const ending = endingOf(task);
    if (ending?.outcome === "escalated") await letJobsEnd(sandbox);
    if (ending) return ending;
    const request = requestOf(task, issue);
    // Legion asks again only after something has happened.
    const asked = `${request?.of} ${task.runs.length} ${task.journal.at(-1)?.id}`;
    if (!request || answered.has(asked)) continue;
    const comment = await answer(request);
    if (!comment) return { outcome: "waiting", why: `Nobody has approved the ${request.of}. --yes approves it.` };
    answered.add(asked);
    await person.comment(request.number, comment);
    progress.line({ kind: "said", label: "you", text: `Commented on #${request.number}: ${comment}` });
    lastNews = Date.now();
  }
}

/** A worker reports its failure a moment before it exits, and its log is there only after that. */
async function letJobsEnd({ github }: Sandbox): Promise<void> {
  const until = Date.now() + LAST_WORDS;
  while (github.activity().jobs > 0 && Date.now() < until) await sleep(LOOK_EVERY_MS);
}

function endingOf(task: TaskOverview): Ending | undefined {
  if (task.state === "merged") return { outcome: "merged", why: `Pull request #${task.pull} is merged.` };
  if (task.state === "cancelled") return { outcome: "failed", why: `The task was cancelled.\n${explain(task)}` };
  if (task.state === "finished") return { outcome: "waiting", why: "The pipeline ended without a merge." };
  if (task.standing?.kind === "escalate") return { outcome: "escalated", why: explain(task) };
  if (task.standing?.needs === "person") return { outcome: "waiting", why: explain(task) };
  return undefined;
}

function requestOf({ standing, pull }: TaskOverview, issue: number): Request | undefined {
  if (standing?.needs === "issue-approval") return { of: "requirements", number: issue };
  if (standing?.needs === "pull-approval" && pull !== undefined) return { of: "merge", number: pull };
  return undefined;
}

function explain(task: TaskOverview | undefined): string {
  if (!task?.standing) return "Legion has not taken up the issue.";
  const { step, reason, remedy = "" } = task.standing;
  return `At ${step}: ${plainText(`${reason}\n\n${remedy}`)}`;
}
