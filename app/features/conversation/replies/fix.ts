import type { Effect } from "../../../engine/effects.ts";
import { sentBack } from "../../../engine/holds.ts";
import { commands, entries, pullAccess, recorded } from "../../../engine/ledger.ts";
import type { TaskContext } from "../../../engine/step.ts";
import { asFeedback } from "./respond.ts";
import { readingKey, remarkKey } from "./types.ts";

const MOST_COMMENTS = 100;

/** `/legion fix` takes the open threads along, as "address my comments" means nothing without them. */
export function fixRequests(task: TaskContext): Effect[] {
  const { ledger, pull, see } = task;
  const adopted = pullAccess(ledger) === "push" ? entries(ledger, "start").slice(0, 1) : [];
  const requests = [...adopted.map((start) => ({ ...start, argument: start.request })), ...commands(ledger, "fix")];
  return requests.flatMap(({ key: cause, by, argument }): Effect[] => {
    const [back] = sentBack(task, { cause, feedback: `${by} asks for a fix: ${argument}` });
    if (back?.kind !== "record" || back.fact.kind !== "return") return [];
    const comments = pull ? see("openThreads").slice(-MOST_COMMENTS) : [];
    if (!pull || comments.length === 0) return [back];

    const place = { service: "github", ref: String(pull.number), onPull: true };
    // Each thread gets one reply, unless it is owed one already.
    const newest = [...new Map(comments.map((comment) => [comment.thread?.id, comment])).values()];
    const owed = newest.filter((comment) => !recorded(ledger, remarkKey(comment)));
    const remarks = owed.flatMap((comment): Effect[] => [
      {
        kind: "record",
        key: readingKey(comment.id),
        fact: { kind: "reading", reading: { remark: comment.id, kind: "change" } },
      },
      {
        kind: "record",
        key: remarkKey(comment),
        fact: { kind: "remark", ...comment, place, mayApprove: true, addressed: true },
      },
    ]);
    const feedback = [...back.fact.feedback, ...asFeedback(comments)];
    return [
      { kind: "record", key: `sent:${cause}`, fact: { kind: "remarksSent", cause, remarks: owed.map(({ id }) => id) } },
      ...remarks,
      { ...back, fact: { ...back.fact, feedback } },
    ];
  });
}
