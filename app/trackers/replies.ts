import type { Manner, Thread } from "./tracker.ts";

/** The marks of the comments that `replyOnce` posts. No ledger names them, so any one copy will do. */
const REPLY_MARK = /^<!-- legion:(reply:.+|refused:.*|dropped) -->\n/;

export async function replyOnce(thread: Thread, key: string, body: string, manner?: Manner): Promise<void> {
  if ((await thread.find(key)).length === 0) await thread.post(key, body, manner);
}

/** After a replica stalled, leaves the first of each reply on a GitHub thread. */
export async function removeRepeatedReplies(thread: Thread): Promise<void> {
  const seen = new Set<string>();
  for (const { id, byLegion, body } of await thread.comments()) {
    const mark = byLegion && REPLY_MARK.exec(body)?.[0];
    if (mark && seen.has(mark)) await thread.remove(id);
    if (mark) seen.add(mark);
  }
}
