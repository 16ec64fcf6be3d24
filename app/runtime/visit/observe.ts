import { digest } from "../../digest.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import type { Pull, Snapshot } from "../../engine/snapshot.ts";
import { readPull } from "../../github/pulls.ts";
import { branchTip } from "../../github/repository.ts";
import { loadLedger } from "../../store/ledger.ts";
import { queuePlace } from "../../store/merge-queue.ts";
import { loadRuns } from "../../store/runs.ts";
import { switchesFor } from "../../store/switches.ts";
import type { Task } from "../../store/tasks.ts";
import { withoutTicks } from "../../text/markdown.ts";
import { visibleText } from "../../text/visible.ts";
import { type Issue, isOutage } from "../../trackers/tracker.ts";
import { postDeferred } from "../effects/comment.ts";
import { fingerprintOf } from "../inbox/signal.ts";
import { updateTask, type Visit, type World } from "./context.ts";

/** A child adds the length of its path to its parent's priority, which must not lift it a level. */
const PRIORITY_PER_LEVEL = 1000;

/**
 * A repository's settings and rules seldom change, and a task that is merely at work goes by a recent reading. One at
 * its last step does not, since it may merge or be called ready; nor one that waited for a person, who may have just
 * changed them.
 */
function mustReadAfresh(task: Task): boolean {
  return isAtLastStep(task) || task.view.standing?.needs !== undefined;
}

export function isAtLastStep({ view: { steps = [] } }: Task): boolean {
  return steps.length > 0 && steps.slice(0, -1).every(({ kind }) => kind === "pass" || kind === "skip");
}

export async function observeWorld(visit: Visit): Promise<World> {
  const { api, task } = visit;
  const afresh = mustReadAfresh(task);
  const [found, repo, branch] = await Promise.all([
    observeIssue(visit),
    visit.defaultBranches.read(api, { afresh }),
    observeBranch(visit),
  ]);
  const remembered = { key: "", title: "", url: "", ...task.view.issue };
  let issue: Issue = found ?? { ...remembered, body: "", open: false, labels: [], gone: true };
  for (const { onIssue } of issue.open ? visit.features : []) issue = (await onIssue?.(visit, issue)) ?? issue;
  // A merge closes the issue. Read side by side, the two could show it closed and the pull request still open.
  const settled = !issue.open && branch.pull?.state === "open" ? await observeBranch(visit) : branch;
  let world: World = {
    issue: asSeen(withGoal(issue, await loadLedger(visit.db, task.id))),
    afresh,
    repo,
    ...settled,
    facets: {},
  };
  for (const { onWorld } of visit.features) world = (await onWorld?.(visit, world)) ?? world;
  return world;
}

/** While another tracker is down, the work goes on from the ticket as it was last seen. */
async function observeIssue(visit: Visit): Promise<Issue | undefined> {
  const { tracker, task } = visit;
  if (task.service === "github") {
    const issue = await tracker.read();
    const gist = issue && fingerprintOf(issue);
    if (gist !== task.view.gist) await updateTask(visit, { view: { gist } });
    return issue;
  }
  const { lastSeen } = task.view;
  try {
    const issue = await tracker.read();
    if (!issue) return undefined;
    // Before any step can ask for approval of what they say.
    await postDeferred(visit);
    const priority = task.parent_id ? task.priority : (issue.urgency ?? 0) * PRIORITY_PER_LEVEL;
    if (digest(issue) !== digest(lastSeen)) await updateTask(visit, { priority, view: { lastSeen: { ...issue } } });
    return issue;
  } catch (err) {
    if (!isOutage(err)) throw err;
    if (!task.view.behind) await updateTask(visit, { view: { behind: true } });
    if (!lastSeen) throw err;
    visit.log.warn({ err }, "Going on from the ticket as it was last seen");
    return { ...lastSeen, stale: true };
  }
}

export function withGoal(issue: Issue, ledger: Entry[]): Issue {
  const goal = entries(ledger, "start").findLast((start) => start.goal)?.goal;
  return goal ? { ...issue, body: `Goal: ${goal}\n\n${issue.body}`.trim() } : issue;
}

/** Only what an approver could see is approved, and only that reaches an agent. */
export function asSeen<Text extends Pick<Issue, "title" | "body">>(
  issue: Text,
): Text & { revision: string; verbatim: string } {
  const title = visibleText(`\`\`\`\`\n${issue.title}\n\`\`\`\``).slice(5, -5);
  const body = visibleText(issue.body);
  const text = body.replaceAll("\r\n", "\n").trim();
  return { ...issue, title, body, revision: digest(title, withoutTicks(text)), verbatim: digest(title, text) };
}

export async function observeBranch(visit: Visit): Promise<{ head?: string; pull?: Pull }> {
  const { api, task, db } = visit;
  const ledger = await loadLedger(db, task.id);
  const landed = entries(ledger, "landed").at(-1);
  if (!task.pull_number) return { head: landed && task.branch ? await branchTip(api, task.branch) : undefined };

  let pull = await readPull(api, task.pull_number);
  // A pull request learns of a new commit a moment after its branch does.
  const mayLag = entries(ledger, "commit").at(-1)?.parent === pull.head;
  const tip = mayLag && task.branch && pull.state === "open" ? await branchTip(api, task.branch) : undefined;
  if (tip && tip !== pull.head) pull = { ...pull, head: tip, mergeable: null };
  // Saved before its checks are read, so that one which completes afterwards finds the task.
  if (task.head_sha !== pull.head) await updateTask(visit, { head_sha: pull.head });
  return { head: pull.head, pull };
}

export async function snapshotOf({ db, task, appUrl }: Visit, world: World): Promise<Snapshot> {
  const { standing, waiting, steps } = task.view;
  const [held] = await switchesFor(db, task);
  return {
    ...world,
    appUrl: appUrl(),
    task: {
      service: task.service,
      branch: task.branch ?? undefined,
      needs: standing?.needs,
      waiting,
      steps,
      switch: held,
      queuePlace: await queuePlace(db, task),
    },
    runs: await loadRuns(db, task.id),
    ledger: await loadLedger(db, task.id),
  };
}
