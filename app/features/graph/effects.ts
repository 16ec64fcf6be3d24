import type { SubTask } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import type { Effect } from "../../engine/effects.ts";
import { type Entry, entries, type Fact } from "../../engine/ledger.ts";
import { messageOf } from "../../errors.ts";
import { isRefusal } from "../../github/errors.ts";
import { trackerFor } from "../../runtime/trackers.ts";
import type { Handlers, Visit } from "../../runtime/visit/context.ts";
import { asSeen } from "../../runtime/visit/observe.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import { latestTask, startTask } from "../../store/tasks.ts";
import { shorten } from "../../text/shorten.ts";
import { type NewChild, removeRepeatedReplies, replyOnce, type Tracker, type Written } from "../../trackers/tracker.ts";
import { subIssues } from "./children.ts";
import { textOf } from "./scope.ts";
import type { GraphEffects } from "./types.ts";
import { unlinkedComment } from "./wording.ts";

function childTracker(visit: Visit, ref: string): Tracker {
  return trackerFor(visit, visit.api, { ...visit.task, issue_ref: ref });
}

/** It covers the text, since a goal that is split anew after a restore may use an id for other work. */
function childKey({ task }: Visit, child: SubTask): string {
  return `child:${digest(task.issue_ref, task.attempt, child.id, textOf(child))}`;
}

/** As earlier releases had it. One of them may have left a request in the outbox. */
function keyById({ task }: Visit, { id }: SubTask): string {
  return `child:${digest(task.issue_ref, task.attempt, id)}`;
}

function subIssueFact({ task, text }: Effect<"subIssue">, issue: Written, blockedBy: string[] = []): Fact {
  const { ref, key: issueKey, url } = issue;
  return { kind: "subIssue", id: task.id, ref, issueKey, url, revision: asSeen(issue).revision, text, blockedBy };
}

/** The graph itself keeps the order, so a relation that is refused holds nothing up. Each kind is reported once. */
function reportUnlinked({ tracker }: Visit, gap: Parameters<typeof unlinkedComment>[0]): Promise<void> {
  return replyOnce(tracker, `refused:${gap.relation}`, unlinkedComment(gap));
}

async function newChildFact(visit: Visit, effect: Effect<"subIssue">, child: NewChild): Promise<Fact> {
  if (child.unlinked) await reportUnlinked(visit, { relation: "sub-issue", key: child.key, cause: child.unlinked });
  return subIssueFact(effect, child);
}

async function drop(visit: Visit, ref: string, body: string): Promise<void> {
  const tracker = childTracker(visit, ref);
  if (!(await tracker.read())?.open) return;
  await replyOnce(tracker, "dropped", body);
  await tracker.relations.drop();
}

export const GRAPH_HANDLERS: Handlers<keyof GraphEffects> = {
  subIssue: {
    async send(visit, effect, { snapshot }) {
      const text = { title: effect.title, body: shorten(effect.body, visit.tracker.maxLength, snapshot.issue.url) };
      const known = subIssues(snapshot.ledger).get(effect.task.id);
      if (known)
        return subIssueFact(effect, await childTracker(visit, known.ref).relations.rewrite(text), known.blockedBy);
      const { findChild, createChild } = visit.tracker.relations;
      const key = childKey(visit, effect.task);
      // A store from a backup may not know it. The parent's approval covers only Legion's own text, not an edit since.
      const found = await findChild(key);
      return newChildFact(visit, effect, found ? { ...found, ...text } : await createChild(key, text));
    },
    async find(visit, effect) {
      if (subIssues(await loadLedger(visit.db, visit.task.id)).has(effect.task.id)) return undefined;
      const { findChild } = visit.tracker.relations;
      const found = (await findChild(childKey(visit, effect.task))) ?? (await findChild(keyById(visit, effect.task)));
      return found && newChildFact(visit, effect, found);
    },
  },

  // Only Legion's own relations are ever removed: those that people add stay.
  relate: {
    async send(visit, { id, blockedBy }, { snapshot }) {
      const known = subIssues(snapshot.ledger).get(id);
      if (!known) return undefined;
      const { key: _key, ...issue } = known;
      try {
        await childTracker(visit, issue.ref).relations.setBlockers({
          add: blockedBy.filter((ref) => !issue.blockedBy.includes(ref)),
          remove: issue.blockedBy.filter((ref) => !blockedBy.includes(ref)),
        });
      } catch (error) {
        if (!isRefusal(error)) throw error;
        await reportUnlinked(visit, { relation: "blocker", key: issue.issueKey, cause: messageOf(error) });
      }
      return { ...issue, blockedBy };
    },
  },

  dropSubIssue: {
    async send(visit, { ref, body }) {
      await drop(visit, ref, body);
      return { kind: "done" };
    },
  },

  stopChildren: {
    send: async (visit, _effect, { snapshot }) =>
      void (await stopChildren(visit, { ledger: snapshot.ledger, parent: snapshot.issue.key })),
  },

  startChild: {
    async send({ db, clock, task, wake }, { ref, grant, priority }) {
      const id = await startTask(db, {
        issue: { service: task.service, repo_id: task.repo_id, issue_ref: ref },
        trigger: `parent:${task.id}`,
        fact: { kind: "start", trigger: "parent", by: grant.parent },
        lineage: { parent_id: task.id, root_id: task.root_id ?? task.id, priority: task.priority + priority, grant },
        now: clock.now(),
      });
      await wake(id ? [id] : []);
      return { kind: "done" };
    },
  },
};

/** For a request that landed late: only the issue that the ledger names is a task's own. */
export async function closeSecondSubIssues(visit: Visit, ledger: Entry[]): Promise<void> {
  const tasks = entries(ledger, "scope").flatMap((scope) => scope.tasks);
  const { closeStrays } = visit.tracker.relations;
  if (tasks.length === 0 || !closeStrays) return;
  const known = subIssues(ledger);
  const children = tasks.map((task) => ({ key: childKey(visit, task), kept: known.get(task.id)?.ref }));
  await closeStrays(children);
  for (const { ref } of known.values()) await removeRepeatedReplies(childTracker(visit, ref));
}

/** A parent that stops takes its children with it: those at work are cancelled, and the others closed. */
async function stopChildren(visit: Visit, { ledger, parent }: { ledger: Entry[]; parent: string }): Promise<void> {
  const { db, clock, task } = visit;
  for (const { ref } of subIssues(ledger).values()) {
    const child = await latestTask(db, { ...task, issue_ref: ref });
    if (!child) await drop(visit, ref, "Closed, as its parent was cancelled.");
    if (child?.state !== "open") continue;
    await record(db, { taskId: child.id, key: "orphaned", fact: { kind: "orphaned", parent }, now: clock.now() });
    await visit.wake([child.id]);
  }
}
