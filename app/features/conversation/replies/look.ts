import { z } from "zod";
import { type Amended, Answered } from "../../../../action/protocol/replies.ts";
import type { Requirements } from "../../../../action/protocol/results.ts";
import { digest } from "../../../digest.ts";
import { withinBudget } from "../../../engine/budget.ts";
import { pullAccess } from "../../../engine/ledger.ts";
import { isActive, type Run, type RunRequest } from "../../../engine/run.ts";
import type { TaskContext } from "../../../engine/step.ts";
import { CONVERSATION, type Reading, type Remark } from "./types.ts";
import { isPleasantry, isQuestion } from "./words.ts";

// The oracle looks at what people wrote: it is the cheap tier, reads only, and is a role that every release has.

const MOST_ATTEMPTS = 2;
const MOST_AT_ONCE = 50;

const Shown = z.array(z.object({ id: z.string() }));

export interface Look {
  readings: Reading[];
  /** `from` is the list of criteria that the oracle was shown. */
  amendment?: { key: string; amended: Amended; from: unknown; remarks: Remark[] };
  runs?: RunRequest[];
  awaits?: string[];
}

export function looksOf({ runs }: TaskContext): Run[] {
  return runs.filter(({ step, status }) => step === CONVERSATION && status !== "cancelled");
}

/** What needs no model. */
export function plainReading({ id, text, isRequest }: Remark): Reading | undefined {
  if (isPleasantry(text)) return { remark: id, kind: "command", command: "approve" };
  return isRequest ? { remark: id, kind: "change" } : undefined;
}

/** Has the unread remarks looked at together. Those that come meanwhile get the next look. */
export function look(task: TaskContext, unread: Remark[], requirements: Requirements | undefined): Look {
  const covered = (run: Run) => {
    const shown = Shown.parse(run.request.handoffs.remarks);
    return unread.filter(({ id }) => shown.some((one) => one.id === id));
  };
  const wanted = unread.slice(0, MOST_AT_ONCE);
  const attempts = looksOf(task).filter((run) => covered(run).length > 0);
  const last = attempts.at(-1);
  if (last?.status === "succeeded") return fromResult(last, covered(last));
  // One that no worker has been sent for can still take in more.
  const isUnderWay = last && isActive(last) && (last.status !== "queued" || covered(last).length === wanted.length);
  if (isUnderWay && last.status !== "queued") return { readings: [], awaits: [last.id] };

  const failed = attempts.filter((run) => !isActive(run));
  const isOwnProgram = last?.agent?.cli === "command";
  if (last && failed.length >= (isOwnProgram ? 1 : MOST_ATTEMPTS)) {
    const why = "The agent that reads comments failed.";
    return { readings: covered(last).map((remark) => guess(remark, { why, quietly: isOwnProgram })) };
  }
  const allowed = withinBudget({ kind: "run", reason: "", runs: [] }, task);
  if (allowed.kind === "escalate") {
    const body = `${allowed.reason} ${allowed.remedy}`;
    return { readings: unread.map(({ id }) => ({ remark: id, kind: "unread", body })) };
  }
  return isUnderWay
    ? { readings: [], awaits: [last.id] }
    : { readings: [], runs: [requestFor(task, wanted, requirements)] };
}

function requestFor(task: TaskContext, remarks: Remark[], requirements: Requirements | undefined): RunRequest {
  const { pull, ledger, see } = task;
  const isApart = task.task.service === CONVERSATION;
  const foreign = isApart && remarks.find(({ place }) => place.onPull)?.place.ref;
  const handoffs = {
    remarks: remarks.map(({ id, by, text, thread, addressed }) => {
      return { id, by, text, line: thread?.line, in_reply_to_legion: thread?.opening, addressed_to_legion: addressed };
    }),
    requirements,
    pull_request: pull && { title: pull.title, is_legions: pullAccess(ledger) === "own" },
    // The checkout is then the default branch.
    diff: foreign ? see("patchOf", Number(foreign)) : undefined,
    progress: isApart ? undefined : task.task.steps?.map(({ name, reason }) => ({ step: name, status: reason })),
  };
  return {
    role: "oracle",
    key: digest(remarks.map(({ id }) => id)),
    handoffs,
    feedback: [],
    returns: 0,
    readOnly: true,
  };
}

function fromResult(run: Run, remarks: Remark[]): Look {
  const { summary, responses, amended } = Answered.parse(run.result);
  const readings = remarks.map((remark): Reading => {
    const given = responses?.find((response) => response.remark === remark.id);
    if (!given) return guess(remark, { answer: summary, quietly: !responses, why: "The agent passed over it." });
    if (given.kind === "answer") return { ...given, body: given.body?.trim() || summary };
    return given;
  });
  const amending = remarks.filter((_remark, at) => readings[at]?.kind === "amend");
  if (!amended || amending.length === 0) return { readings };
  const from = run.request.handoffs.requirements;
  return { readings, amendment: { key: `amendment:${run.id}`, amended, from, remarks: amending } };
}

/**
 * For an agent that failed, or gives a summary alone. What is meant for Legion goes to the implementer, who can both
 * answer and change. `quietly`: the agent never sorts remarks, and saying so under every comment would be noise.
 */
function guess(remark: Remark, given: { answer?: string; quietly: boolean; why: string }): Reading {
  const { id, addressed, text } = remark;
  if (!addressed) return given.quietly ? { remark: id, kind: "none" } : { remark: id, kind: "unread", body: given.why };
  if (given.answer?.trim() && isQuestion(text)) return { remark: id, kind: "answer", body: given.answer };
  return { remark: id, kind: "change", body: given.answer };
}
