import type { Effect } from "../../../engine/effects.ts";
import { commands, type Entry, entries, pullAccess, recorded } from "../../../engine/ledger.ts";
import { type StepContext, type TaskContext, untilDone } from "../../../engine/step.ts";
import { type Verdict, waitForPerson } from "../../../engine/verdict.ts";
import { code } from "../../../text/inert.ts";
import { listed } from "../../../text/words.ts";
import { wasDeclined } from "./respond.ts";
import { CONVERSATION, mayObject, type Remark, readingOf, remarkKey, unanswered } from "./types.ts";
import { isQuestion, isThanks } from "./words.ts";

const writersOf = (remarks: Remark[]) => listed(new Set(remarks.map(({ by }) => code(by))));

function waitFor(remarks: Remark[], remedy: string): Verdict {
  const reason = `Answering ${writersOf(remarks) || "a comment"}.`;
  return { kind: "wait", reason, deadline: { key: `remark:${remarks.at(-1)?.id}`, minutes: 120, remedy } };
}

/** A task that only answers ends once it has. */
export function untilAnswered({ task, ledger }: TaskContext): Verdict | undefined {
  if (task.service !== CONVERSATION) return undefined;
  const open = unanswered(ledger);
  const isDone = open.length === 0 && entries(ledger, "remark").length > 0;
  return isDone ? undefined : waitFor(open, "Check that the repository's Actions runners are taking jobs.");
}

/** By `who`, or else by anyone who may direct Legion. */
function approvedAfter({ ledger, see }: StepContext, remark: Remark, who?: string): boolean {
  const place = ledger.findIndex(({ key }) => key === remarkKey(remark));
  const heardLater = commands(ledger.slice(place), "approve").filter(({ by }) => by === (who ?? by));
  if (heardLater.some((one) => (one.service === remark.place.service ? isLater(one, remark) : !who))) return true;
  if (who && remark.place.service !== "github") return false;
  return see("approvingReviews").some(({ id, by, at }) => {
    const counts = who ? by === who : see("reviews").some((review) => review.by === by);
    return counts && (remark.review ? id > remark.review : remark.at !== undefined && at > remark.at);
  });
}

/** Events can come in any order, so wherever the two are numbered alike, their numbers decide. */
function isLater({ commentId, service, position, reviewedSha }: Entry<"command">, remark: Remark): boolean {
  if (commentId === remark.id) return false;
  if (service !== "github") return position > (remark.at ?? 0);
  if (!remark.review) return !/^\d+$/.test(remark.id) || position > Number(remark.id);
  return reviewedSha === undefined || Number(/^review-(\d+)$/.exec(commentId)?.[1]) > remark.review;
}

/** Holds the merge, and the gate before it, since a pipeline may end with that and leave the merge to others. */
export function holdForRemarks(context: StepContext): Verdict | undefined {
  const { ledger, stages, step, name } = context;
  const isLastGate = stages.findLast((stage) => !stage.step.last)?.name === name && step.reads.includes("conversation");
  if (!step.last && !isLastGate) return undefined;
  // A second look has its reply already, and may still amend the requirements.
  const unread = entries(ledger, "remark").filter((remark) => !readingOf(ledger, remark));
  const open = [...new Set([...unanswered(ledger), ...unread])].filter((one) => !approvedAfter(context, one, one.by));
  const objections = entries(ledger, "remark").filter(
    (remark) =>
      (mayObject(readingOf(ledger, remark)) || wasDeclined(context, remark)) && !approvedAfter(context, remark),
  );
  if (open.length + objections.length === 0) return undefined;
  const own = step.last ? undefined : step.decide(context);
  if (own && own.kind !== "pass") return own;
  const held =
    open.length > 0
      ? waitFor(open, "To go on without the answer, its author approves again.")
      : waitForPerson(
          `What ${writersOf(objections)} wrote may be an objection, so the merge is held.`,
          "To let it go ahead, say `/legion approve` on the pull request.",
        );
  return { ...held, objection: true };
}

const EDITING_ROLES = ["architect", "planner", "implementer"];

/** Once the change is handed over, steering has no worker left to reach who can edit. It is then a remark. */
export function lateSteering(context: StepContext): Verdict | undefined {
  const { ledger, runs, pull, step } = context;
  if (!pull || !step.needs?.includes("change") || pullAccess(ledger) === "read") return undefined;
  const editors = runs.filter(({ status, request }) => status === "succeeded" && EDITING_ROLES.includes(request.role));
  const heard = editors.flatMap(({ told = [] }) => told);
  const effects = commands(ledger, "steer").flatMap((command): Effect[] => {
    const { key, commentId: id, by, argument: text, service, thread } = command;
    if (heard.includes(key) || recorded(ledger, remarkKey({ id })) || isThanks(text)) return [];
    const onPull = thread === "pull";
    const place = { service, onPull, ref: onPull ? String(pull.number) : "" };
    const remark = { id, by, text, place, url: "", addressed: true, isRequest: !isQuestion(text) };
    const fact = { kind: "remark", mayApprove: service === "github", ...remark } as const;
    return [{ kind: "record", key: remarkKey(remark), fact }];
  });
  return untilDone(context, "Passing on a person's words.", effects);
}
