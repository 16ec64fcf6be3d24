import type { Effect } from "../../engine/effects.ts";
import { entries, type Fact, recorded } from "../../engine/ledger.ts";
import { marker } from "../../github/threads.ts";
import { loadLedger } from "../../store/ledger.ts";
import { shorten } from "../../text/shorten.ts";
import { splitMarkdown } from "../../text/split.ts";
import { APPROVAL_CHOICES, type Comment, isOutage, type Manner, type Thread } from "../../trackers/tracker.ts";
import { type Handler, recordFact, threadOf, type Visit } from "../visit/context.ts";

export const comment: Handler<"comment"> = {
  async send(visit, effect, { snapshot }) {
    const { clearLabel, whole } = effect;
    if (clearLabel && snapshot.issue.labels.includes(clearLabel)) {
      await visit.tracker.setLabels({ add: [], remove: [clearLabel] });
      snapshot.issue.labels = snapshot.issue.labels.filter((label) => label !== clearLabel);
    }
    const labelMark = await newestLabelEvent(visit, effect);
    const thread = threadOf(visit, effect.thread, { urgent: effect.urgent });
    const carried = effect.carries && thread.service === "github" ? marker(markOf(visit, { key: effect.carries })) : "";
    const body = carried + (whole ? shorten(effect.body, thread.maxLength, whole) : effect.body);
    const mark = markOf(visit, effect);
    if (snapshot.issue.stale && effect.thread === "issue" && !effect.ask) return { kind: "deferred", mark, body };
    const choices = effect.ask ? APPROVAL_CHOICES : effect.choices;
    const manner = choices && ({ type: "elicitation", choices } as const);
    return posted(visit, { effect, thread, labelMark, comment: await postInParts(thread, mark, body, manner) });
  },

  async find(visit, effect) {
    const thread = threadOf(visit, effect.thread);
    const [found] = await thread.find(markOf(visit, effect)).catch((error) => {
      // Linear takes each key once, so a comment can be sent again unseen. An ask cannot: its content may have changed.
      if (effect.ask || !isOutage(error)) throw error;
      return [];
    });
    return found && posted(visit, { effect, thread, comment: found, labelMark: await newestLabelEvent(visit, effect) });
  },
};

/** An issue that is started again keeps its thread, and the comments of its earlier tasks. */
function markOf({ task }: Visit, { key }: { key: string }): string {
  return `${key}:${task.attempt}`;
}

/** The last part carries the key itself, so finding that means that all of it is there. */
export async function postInParts(thread: Thread, key: string, body: string, manner?: Manner): Promise<Comment> {
  const parts = splitMarkdown(body, thread.maxLength);
  for (const [index, part] of parts.slice(0, -1).entries()) {
    const partKey = `${key}:part-${index + 1}`;
    if ((await thread.find(partKey)).length === 0) await thread.post(partKey, part);
  }
  return thread.post(key, parts.at(-1) ?? "", manner);
}

async function newestLabelEvent({ tracker }: Visit, { clearLabel }: Effect<"comment">): Promise<number | undefined> {
  return clearLabel ? ((await tracker.labelEvents()).at(-1)?.position ?? 0) : undefined;
}

async function posted(
  visit: Visit,
  given: { effect: Effect<"comment">; thread: Thread; comment: Comment; labelMark?: number },
): Promise<Fact> {
  const { effect, labelMark } = given;
  const { position, url } = given.comment;
  const fact = { kind: "posted", thread: effect.thread, service: given.thread.service, position, url } as const;
  if (effect.carries) await recordFact(visit, effect.carries, fact);
  return { ...fact, ask: effect.ask, labelMark };
}

export const noteHead: Handler<"noteHead"> = {
  async send(visit, { sha }) {
    const comments = await threadOf(visit, "pull").comments();
    return { kind: "seen", sha, mark: comments.at(-1)?.position ?? 0 };
  },
};

/** Posts the comments that were kept while the tracker was down, oldest first. */
export async function postDeferred(visit: Visit): Promise<void> {
  if (!visit.task.view.behind) return;
  const ledger = await loadLedger(visit.db, visit.task.id);
  for (const { key, mark, body } of entries(ledger, "deferred")) {
    if (recorded(ledger, `late:${key}`)) continue;
    await postInParts(visit.tracker, mark, body);
    await recordFact(visit, `late:${key}`, { kind: "done" });
  }
}
