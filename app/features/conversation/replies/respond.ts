import { Work } from "../../../../action/protocol/results.ts";
import { digest } from "../../../digest.ts";
import type { Aside } from "../../../engine/aside.ts";
import type { Effect } from "../../../engine/effects.ts";
import { runThatAnswered } from "../../../engine/inputs.ts";
import { entries, epochOf, landedSha, pullAccess, recorded } from "../../../engine/ledger.ts";
import { standingGrant } from "../../../engine/parent.ts";
import { isActive } from "../../../engine/run.ts";
import { providerStage } from "../../../engine/stages.ts";
import type { StepState, TaskContext } from "../../../engine/step.ts";
import { clip, roomFor } from "../../../text/shorten.ts";
import { paragraphs } from "../../../text/words.ts";
import { amendmentEffects, requirementsIn, type Standing } from "./amend.ts";
import { type Look, look, looksOf, plainReading } from "./look.ts";
import {
  CONVERSATION,
  mayObject,
  type Reading,
  type Remark,
  readingKey,
  readingOf,
  replyKey,
  unanswered,
} from "./types.ts";
import { cannotChange, commandText, MERGE_HELD, outcomeText, said, unreadText } from "./wording.ts";
import { isQuestion } from "./words.ts";

/** Reads and answers people beside the pipeline, which goes on undisturbed unless they ask for a change. */
export function respond(task: TaskContext, steps: StepState[] | undefined): Aside | undefined {
  const { ledger } = task;
  const remarks = entries(ledger, "remark");
  if (remarks.length === 0) return undefined;
  const active = looksOf(task).filter(isActive);
  const isCutOff = task.issue.stale && unanswered(ledger).some(({ place }) => !place.onPull);
  if (!steps || isCutOff) return { name: CONVERSATION, awaits: active.map(({ id }) => id) };

  const standing = requirementsIn(task, steps);
  const unread = remarks.filter((remark) => !readingOf(ledger, remark));
  const plain = unread.flatMap((remark) => plainReading(remark) ?? []);
  const doubtful = unread.filter((remark) => !plainReading(remark));
  const looked: Look = doubtful.length > 0 ? look(task, doubtful, standing?.requirements) : { readings: [] };
  const amending = amendmentEffects(task, looked.amendment, standing);
  // Without an amendment to show, a change of mind is the architect's to write, or else a change like any other.
  const fresh = [...plain, ...looked.readings].map((reading) => {
    return reading.kind === "amend" ? { ...reading, rewrites: amending === undefined } : reading;
  });
  const read = (remark: Remark) => readingOf(ledger, remark) ?? fresh.find((reading) => reading.remark === remark.id);

  const open = unanswered(ledger);
  const sent = entries(ledger, "remarksSent").flatMap((one) => one.remarks);
  const requests = open.filter((one) => /^(?:change|amend)$/.test(read(one)?.kind ?? "") && !sent.includes(one.id));
  const effects = [
    ...(amending ?? []),
    ...unread.flatMap((to): Effect[] =>
      to.addressed && !to.review && read(to)?.kind === "none" ? [{ kind: "reply", key: replyKey(to), to }] : [],
    ),
    ...fresh.map(
      (reading): Effect => ({ kind: "record", key: readingKey(reading.remark), fact: { kind: "reading", reading } }),
    ),
    // Held until the last has been read, so that remarks made together are one round.
    ...(remarks.every(read) ? sendBack(task, { requests, read, standing }) : []),
    ...open.flatMap((remark) => reply(remark, answerTo(task, remark, read(remark)) ?? outcomeOf(task, remark))),
  ];
  const { runs, awaits } = looked;
  return { name: CONVERSATION, runs, awaits, effects: effects.filter(({ key }) => !recorded(ledger, key)) };
}

/** A task that only mends a pull request ends with its commit, which must not leave the replies unsaid. */
export function lastReplies(task: TaskContext): Effect[] {
  return unanswered(task.ledger).flatMap((remark) => reply(remark, outcomeOf(task, remark)));
}

function reply(to: Remark, body: string | undefined): Effect[] {
  return body ? [{ kind: "reply", key: replyKey(to), to, body }] : [];
}

function answerTo({ task, ledger }: TaskContext, remark: Remark, reading: Reading | undefined): string | undefined {
  if (reading?.kind === "answer") return said(reading.body ?? "") || unreadText("The agent's answer was empty.");
  const held = mayObject(reading) && task.service !== CONVERSATION && pullAccess(ledger) === "own" && MERGE_HELD;
  if (reading?.kind === "command") return paragraphs(commandText(reading.command, remark), held);
  return reading?.kind === "unread" ? paragraphs(unreadText(reading.body), held) : undefined;
}

/** What the implementer's `replies` call it. */
const labelOf = ({ thread, id }: Remark) => String(thread?.id ?? id);

export function asFeedback(remarks: Pick<Remark, "id" | "by" | "text" | "thread">[]): string[] {
  return [
    "People with write access wrote the following. Answer each in `replies`, by its thread. If you hold that nothing should change, change nothing and say why.",
    ...remarks.map(({ id, by, text, thread }) => {
      const about = thread?.opening ? `\n\nThat answers this finding: ${clip(thread.opening, 1000)}` : "";
      return `Thread ${thread ? `${thread.id} at ${thread.line}` : id}, from ${by}: ${clip(text, roomFor(remarks))}${about}`;
    }),
  ];
}

function sendBack(
  task: TaskContext,
  given: { requests: Remark[]; read(remark: Remark): Reading | undefined; standing: Standing | undefined },
): Effect[] {
  const { ledger, stages, pull } = task;
  const { requests, read, standing } = given;
  if (requests.length === 0) return [];
  const [architect, implementer] = [providerStage(stages, "requirements"), providerStage(stages, "change")];
  const rewrites = (remark: Remark) => read(remark)?.rewrites ?? (!pull && (!standing || isBeingApproved(task)));
  const canRewrite = architect && !standingGrant(task)?.requirements;
  const target = canRewrite && (standing?.requirements.tasks || requests.some(rewrites)) ? architect : implementer;
  if (!target || pullAccess(ledger) === "read")
    return requests.flatMap((remark) => reply(remark, cannotChange(remark, read(remark)?.body)));

  const remarks = requests.map(({ id }) => id);
  const cause = `remarks:${digest(remarks)}`;
  const builds = target === implementer && pull !== undefined;
  const feedback = builds ? asFeedback(requests) : requests.map(({ by, text }) => `${by} says: ${text}`);
  const fact = { from: "person", to: target.name, cause, feedback, epoch: epochOf(ledger), mayAnswer: builds };
  const passedOn = `Legion has passed that to the ${target === architect ? "architect" : "implementer"}.`;
  // With no commit to wait for, it is answered now: by the amendment, if it made one.
  const answer = (remark: Remark): Effect[] =>
    read(remark)?.rewrites === false
      ? [{ kind: "record", key: replyKey(remark), fact: { kind: "done" } }]
      : reply(remark, passedOn);
  return [
    { kind: "record", key: `return:${cause}`, fact: { kind: "return", ...fact, noSetback: true } },
    ...(builds ? [] : requests.flatMap(answer)),
    { kind: "record", key: `sent:${cause}`, fact: { kind: "remarksSent", cause, remarks } },
  ];
}

const isBeingApproved = ({ task }: TaskContext) => task.needs === "issue-approval";

function runFor(task: TaskContext, remark: Remark) {
  const cause = entries(task.ledger, "remarksSent").find(({ remarks }) => remarks.includes(remark.id))?.cause;
  const entry = entries(task.ledger, "return").find((one) => one.cause === cause);
  return entry && runThatAnswered(task, entry);
}

/** The implementer answered a request and changed nothing. Whether that will do is for a person to say. */
export function wasDeclined(task: TaskContext, remark: Remark): boolean {
  const { ledger } = task;
  const isRequest = readingOf(ledger, remark)?.kind === "change" && !isQuestion(remark.text);
  const run = isRequest && pullAccess(ledger) === "own" && runFor(task, remark);
  return Boolean(run && run.request.role === "implementer" && !landedSha(ledger, run));
}

/** The reply to a request, once the implementer has dealt with it. */
function outcomeOf(task: TaskContext, remark: Remark): string | undefined {
  const { ledger, pull } = task;
  const run = runFor(task, remark);
  const result = run && Work.safeParse(run.result).data;
  if (!run || !result || !pull) return undefined;
  const sha = landedSha(ledger, run);
  const own = result.replies?.find(({ thread }) => thread.replace(/^thread\s+/i, "") === labelOf(remark))?.body;
  const answer = own ?? (sha ? result.commit_subject : result.summary);
  return paragraphs(outcomeText({ answer, sha, pullUrl: pull.url }), wasDeclined(task, remark) && MERGE_HELD);
}
