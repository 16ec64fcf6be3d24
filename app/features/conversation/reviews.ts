import { Work } from "../../../action/protocol/results.ts";
import type { Effect } from "../../engine/effects.ts";
import { runThatAnswered } from "../../engine/inputs.ts";
import { type Entry, entries, landedSha, pullAccess } from "../../engine/ledger.ts";
import type { ReviewText } from "../../engine/snapshot.ts";
import { type StepContext, unlessDone, untilDone } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { code, inertBlock } from "../../text/inert.ts";
import { clip, FEEDBACK_CHARACTERS, FEEDBACK_ITEMS, roomFor } from "../../text/shorten.ts";
import { listed, paragraphs, shortSha } from "../../text/words.ts";

const CAUSE = "review:";

/**
 * Sends each person's request for changes to the implementer, once, and posts the answers.
 */
export function answerPeople(context: StepContext): Verdict | undefined {
  // On someone else's pull request, people are talking to its author.
  if (pullAccess(context.ledger) !== "own") return undefined;
  const returns = entries(context.ledger, "return").filter(
    ({ cause, from }) => cause.startsWith(CAUSE) || from === context.name,
  );
  const replies = returns.flatMap((entry) => replyEffects(context, entry));
  return untilDone(context, "Posting the implementer's answers.", replies) ?? sendBack(context, returns);
}

export function reviewsOf({ cause }: { cause: string }): number[] {
  return cause.startsWith(CAUSE) ? cause.slice(CAUSE.length).split(",").map(Number) : [];
}

function sendBack({ see }: StepContext, returns: Entry<"return">[]): Verdict | undefined {
  const sent = returns.flatMap(reviewsOf);
  const objections = see("reviews")
    .filter(({ state }) => state === "changes_requested")
    .flatMap(({ id, earlier = [], by }) => [...earlier, id].map((one) => ({ id: one, by })))
    .filter(({ id }) => !sent.includes(id));
  if (objections.length === 0) return undefined;
  return {
    kind: "redo",
    cause: CAUSE + objections.map(({ id }) => id).join(","),
    reason: `${listed(new Set(objections.map(({ by }) => code(by))))} asked for changes.`,
    feedback: objections.flatMap(({ id, by }) => objectionFeedback(by, see("reviewText", id))),
    byPerson: true,
    mayAnswer: true,
  };
}

function replyEffects(context: StepContext, entry: Entry<"return">): Effect[] {
  const { ledger, see } = context;
  const run = runThatAnswered(context, entry);
  if (!run) return [];
  const sha = landedSha(ledger, run);
  const result = () => Work.safeParse(run.result).data;

  const inThreads = unlessDone(context, `replies:${entry.cause}`, () => {
    const comments = reviewsOf(entry).flatMap((id) => see("reviewText", id).comments);
    const replies = result()?.replies ?? [];
    const updates = [...new Set(comments.map(({ thread }) => thread))].map((thread) => {
      const body = replies.find((reply) => reply.thread.replace(/\D/g, "") === String(thread))?.body;
      return { thread, reply: threadReply({ body, sha }) };
    });
    // Done even with no thread to answer, so that the review is not read again.
    return reviewsOf(entry).length > 0 ? { kind: "threads", updates } : undefined;
  });
  // With no commit to show for it, the summary is the whole answer.
  const inWords = unlessDone(context, `answer:${run.id}`, () =>
    sha ? undefined : { kind: "comment", thread: "pull", body: implementerAnswer(result()?.summary ?? "") },
  );
  return [...inThreads, ...inWords];
}

/** `sha` is the commit that the implementer made in answer, if it made one. */
export function threadReply({ body, sha }: { body: string | undefined; sha: string | undefined }): string {
  const outcome = sha ? `Its change is in ${shortSha(sha)}.` : "It changed no file.";
  if (!body) return `The implementer was given this comment, and wrote no answer to it. ${outcome}`;
  return paragraphs(`The implementer answers. ${outcome}`, inertBlock(clip(body, 8000)));
}

export function implementerAnswer(summary: string): string {
  return paragraphs(
    "The implementer changed no file in answer to the review, and says:",
    inertBlock(clip(summary, 8000)),
  );
}

export function objectionFeedback(by: string, { body, comments }: ReviewText): string[] {
  const told = comments.slice(0, FEEDBACK_ITEMS);
  const answering = told.length > 0 ? " Answer each thread in `replies`, by its number." : "";
  return [
    `${by} asked for changes.${answering} If you hold that nothing should change, change nothing and say why.`,
    ...(body ? [clip(body, FEEDBACK_CHARACTERS / 4)] : []),
    ...told.map((comment) => `Thread ${comment.thread} at ${comment.place}: ${clip(comment.body, roomFor(told))}`),
  ];
}
