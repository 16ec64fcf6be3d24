import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../clock.ts";
import type { Sandbox } from "../../sandbox/start.ts";
import type { TaskOverview } from "../../store/overview.ts";
import type { Progress } from "../local/progress.ts";
import { type Ending, endingOf, explain } from "./ending.ts";
import type { Person, Request } from "./person.ts";

const LOOK_EVERY_MS = 100;
/** Several sweeps long. With no job under way, nothing else in the sandbox can move a task. */
const LONGEST_SILENCE = 2 * MINUTE;
const LAST_WORDS = 10 * SECOND;

interface FollowOptions {
  sandbox: Sandbox;
  person: Person;
  issue: number;
  progress: Progress;
  /** The comment that answers a request, or undefined to leave it open. */
  answer(request: Request): Promise<string | undefined>;
  signal: AbortSignal;
}

/** Watches the issue's task and its children, and answers their requests, until it ends or can go no further. */
export async function follow({ sandbox, person, issue, progress, answer, signal }: FollowOptions): Promise<Ending> {
  const answered = new Set<string>();
  let lastNews = Date.now();
  let wasOver = false;
  for (;;) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    // Asked before the tasks are read, so that a standing which an event is about to change is not acted on.
    const settled = sandbox.github.activity().deliveries === 0;
    await sandbox.app.idle();
    const tasks = await sandbox.app.tasks();
    const goal = tasks.find(({ key }) => key === `#${issue}`);
    const news = tasks
      .toSorted((one, other) => (one.journal.at(-1)?.id ?? 0) - (other.journal.at(-1)?.id ?? 0))
      .map((task) => progress.task(task, { keyed: tasks.length > 1 }));
    if (news.includes(true) || sandbox.github.activity().jobs > 0) lastNews = Date.now();
    if (Date.now() - lastNews > LONGEST_SILENCE)
      return { outcome: "failed", why: `Nothing has happened for two minutes.\n${explain(goal)}` };
    if (!goal || !settled) continue;

    // Seen twice, as a parent may not yet have heard of the child that has just merged.
    const ending = endingOf(goal, tasks);
    if (ending && wasOver) {
      if (ending.outcome === "escalated") await letJobsEnd(sandbox);
      return ending;
    }
    wasOver = ending !== undefined;

    const [open] = tasks.flatMap((task) => {
      const request = requestOf(task);
      // Legion asks again only after something has happened.
      const asked = `${task.id} ${request?.of} ${task.runs.length} ${task.journal.at(-1)?.id}`;
      return request && !answered.has(asked) ? [{ request, asked }] : [];
    });
    if (!open) continue;
    const { request, asked } = open;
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

function requestOf({ state, standing, key, pull }: TaskOverview): Request | undefined {
  if (state !== "open") return undefined;
  if (standing?.needs === "issue-approval") return { of: "requirements", number: Number(key.slice(1)) };
  if (standing?.needs === "pull-approval" && pull !== undefined) return { of: "merge", number: pull };
  return undefined;
}
