import { digest } from "../../digest.ts";
import { messageOf } from "../../errors.ts";
import { isRefusal } from "../../github/errors.ts";
import { closeStrayChildren } from "../../github/relations.ts";
import type { Effect } from "../../pipeline/effects.ts";
import { subIssues } from "../../pipeline/graph/children.ts";
import type { GraphEffects } from "../../pipeline/graph/types.ts";
import { type Entry, entries, type Fact } from "../../pipeline/ledger.ts";
import { unlinkedComment } from "../../reports/graph.ts";
import { trackerFor } from "../../services.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import { latestTask, startTask } from "../../store/tasks.ts";
import { shorten } from "../../text/shorten.ts";
import { removeRepeatedReplies, replyOnce } from "../../trackers/replies.ts";
import type { NewChild, Tracker, Written } from "../../trackers/tracker.ts";
import { asSeen } from "../observe.ts";
import type { Pass } from "../pass.ts";
import type { Handlers } from "./handler.ts";

function childTracker(pass: Pass, ref: string): Tracker {
  return trackerFor(pass, pass.api, { ...pass.task, issue_ref: ref });
}

function childKey({ task }: Pass, id: string): string {
  return `child:${digest(task.issue_ref, task.attempt, id)}`;
}

function subIssueFact({ task, text }: Effect<"subIssue">, issue: Written, blockedBy: string[] = []): Fact {
  const { ref, key: issueKey, url } = issue;
  return { kind: "subIssue", id: task.id, ref, issueKey, url, revision: asSeen(issue).revision, text, blockedBy };
}

/** The graph itself keeps the order, so a relation that is refused holds nothing up. Each kind is reported once. */
function reportUnlinked({ tracker }: Pass, gap: Parameters<typeof unlinkedComment>[0]): Promise<void> {
  return replyOnce(tracker, `refused:${gap.relation}`, unlinkedComment(gap));
}

async function newChildFact(pass: Pass, effect: Effect<"subIssue">, child: NewChild): Promise<Fact> {
  if (child.unlinked) await reportUnlinked(pass, { relation: "sub-issue", key: child.key, cause: child.unlinked });
  return subIssueFact(effect, child);
}

async function drop(pass: Pass, ref: string, body: string): Promise<void> {
  const tracker = childTracker(pass, ref);
  if (!(await tracker.read())?.open) return;
  await replyOnce(tracker, "dropped", body);
  await tracker.relations.drop();
}

export const GRAPH_HANDLERS: Handlers<keyof GraphEffects> = {
  subIssue: {
    async send(pass, effect, { snapshot }) {
      const text = { title: effect.title, body: shorten(effect.body, pass.tracker.maxLength, snapshot.issue.url) };
      const known = subIssues(snapshot.ledger).get(effect.task.id);
      if (known)
        return subIssueFact(effect, await childTracker(pass, known.ref).relations.rewrite(text), known.blockedBy);
      return newChildFact(pass, effect, await pass.tracker.relations.createChild(childKey(pass, effect.task.id), text));
    },
    async find(pass, effect) {
      if (subIssues(await loadLedger(pass.db, pass.task.id)).has(effect.task.id)) return undefined;
      const found = await pass.tracker.relations.findChild(childKey(pass, effect.task.id));
      return found && newChildFact(pass, effect, found);
    },
  },

  // Only Legion's own relations are ever removed: those that people add stay.
  relate: {
    async send(pass, { id, blockedBy }, { snapshot }) {
      const known = subIssues(snapshot.ledger).get(id);
      if (!known) return undefined;
      const { key: _key, ...issue } = known;
      try {
        await childTracker(pass, issue.ref).relations.setBlockers({
          add: blockedBy.filter((ref) => !issue.blockedBy.includes(ref)),
          remove: issue.blockedBy.filter((ref) => !blockedBy.includes(ref)),
        });
      } catch (error) {
        if (!isRefusal(error)) throw error;
        await reportUnlinked(pass, { relation: "blocker", key: issue.issueKey, cause: messageOf(error) });
      }
      return { ...issue, blockedBy };
    },
  },

  dropSubIssue: {
    async send(pass, { ref, body }) {
      await drop(pass, ref, body);
      return { kind: "done" };
    },
  },

  startChild: {
    async send({ db, clock, task, wake }, { ref, mandate, priority }) {
      const id = await startTask(db, {
        issue: { service: task.service, repo_id: task.repo_id, issue_ref: ref },
        trigger: `parent:${task.id}`,
        fact: { kind: "start", trigger: "parent", by: mandate.parent },
        lineage: { parent_id: task.id, root_id: task.root_id ?? task.id, priority: task.priority + priority, mandate },
        now: clock.now(),
      });
      await wake(id ? [id] : []);
      return { kind: "done" };
    },
  },
};

/** For a request that landed late: only the issue that the ledger names is a task's own. */
export async function closeSecondSubIssues(pass: Pass, ledger: Entry[]): Promise<void> {
  const ids = new Set(entries(ledger, "scope").flatMap(({ tasks }) => tasks.map(({ id }) => id)));
  if (ids.size === 0 || pass.task.service !== "github") return;
  const known = subIssues(ledger);
  const children = [...ids].map((id) => ({ key: childKey(pass, id), kept: known.get(id)?.ref }));
  await closeStrayChildren(pass.api, children);
  for (const { ref } of known.values()) await removeRepeatedReplies(childTracker(pass, ref));
}

/** A parent that stops takes its children with it: those at work are cancelled, and the others closed. */
export async function stopChildren(pass: Pass, { ledger, parent }: { ledger: Entry[]; parent: string }): Promise<void> {
  const { db, clock, task } = pass;
  for (const { ref } of subIssues(ledger).values()) {
    const child = await latestTask(db, { ...task, issue_ref: ref });
    if (!child) await drop(pass, ref, "Closed, as its parent was cancelled.");
    if (child?.state !== "open") continue;
    await record(db, { taskId: child.id, key: "orphaned", fact: { kind: "orphaned", parent }, now: clock.now() });
    await pass.wake([child.id]);
  }
}
