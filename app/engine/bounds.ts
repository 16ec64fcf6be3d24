import { MINUTE, SECOND } from "../clock.ts";
import { fenced } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { count, paragraphs } from "../text/words.ts";
import { inputsOf } from "./inputs.ts";
import { entries, epochOf, recorded } from "./ledger.ts";
import type { Snapshot, Waiting } from "./snapshot.ts";
import { providerStage } from "./stages.ts";
import type { Stage, StepContext } from "./step.ts";
import { RETRY, type Verdict } from "./verdict.ts";

// Every loop has a bound and every wait a deadline. Steps only state them; they are enforced here.

const SHORTEST_POLL = 30 * SECOND;
const LONGEST_POLL = 5 * MINUTE;

/** Turns a `redo` into a recorded return, or into an escalation once its rounds are used up. */
export function boundRounds(verdict: Verdict, stage: Stage, context: StepContext): Verdict {
  if (verdict.kind !== "redo") return verdict;
  const { stages, ledger } = context;
  const { cause, feedback, mayAnswer, byPerson, acceptable, reason, evidence } = verdict;
  const epoch = epochOf(ledger);
  const key = `return:${stage.name}:${epoch}:${cause}`;
  // A route may lack the step that `back_to` names.
  const target =
    stages.find(({ name }) => name === stage.backTo) ?? providerStage(stages, stage.step.returns?.to ?? "");
  const to = target?.name;
  const used = entries(ledger, "return").filter(
    (entry) => entry.from === stage.name && entry.epoch === epoch && !entry.byPerson,
  );
  if (to && !recorded(ledger, key) && (verdict.byPerson || used.length < stage.rounds)) {
    const found = { cause, reason, evidence, feedback, mayAnswer, byPerson, acceptable, inputs: inputsOf(context) };
    const fact = { kind: "return", from: stage.name, to, epoch, ...found } as const;
    return { ...verdict, effects: [{ kind: "record", key, fact }] };
  }
  return {
    kind: "escalate",
    cause,
    reason: paragraphs(
      `${verdict.reason} The work has gone back ${count(used.length, "time")}.`,
      fenced(clip(feedback.join("\n\n"), 4000)),
    ),
    remedy: [verdict.remedy, `Reply with a hint or say ${RETRY} for more rounds, or push a fix to the branch.`]
      .join(" ")
      .trim(),
    takesAnswer: true,
  };
}

const MOST_RESTARTS = 10;

/** Each push by someone else has the change judged anew, at a price, and a bot may never stop. */
export function boundRestarts({ runs, ledger, name }: StepContext): Verdict | undefined {
  const own = entries(ledger, "commit").map(({ sha }) => sha);
  const judged = runs.filter(
    ({ step, request, epoch }) => step === name && request.judgesHead && epoch === epochOf(ledger),
  );
  if (new Set(judged.flatMap(({ sha }) => (own.includes(sha) ? [] : sha))).size < MOST_RESTARTS) return undefined;
  const reason = `Others have changed the branch ${MOST_RESTARTS} times, and each change is judged anew.`;
  return { kind: "escalate", cause: "restarts", reason, remedy: `Say ${RETRY} once the branch is settled.` };
}

/** An effect that was refused for good is not sent again until a person says so. */
export function boundRefusals(verdict: Verdict, { ledger }: Snapshot): Verdict {
  const refused = entries(ledger, "refused").find(
    (entry) => entry.epoch === epochOf(ledger) && verdict.effects?.some((effect) => effect.key === entry.effect),
  );
  if (!refused) return verdict;
  const reason = paragraphs(`${verdict.reason} That was refused:`, fenced(refused.message));
  return { kind: "escalate", cause: refused.key, reason, remedy: `Mend the cause, then say ${RETRY}.` };
}

export interface Timed {
  verdict: Verdict;
  waiting?: Waiting;
  /** When to look again if no event comes. */
  wakeInMs?: number;
}

/** A wait past its deadline becomes an escalation, which ends by itself if what was awaited does come. */
export function boundTime(verdict: Verdict, given: { step: string; snapshot: Snapshot; now: number }): Timed {
  if (verdict.kind !== "wait" || !("deadline" in verdict)) return { verdict, wakeInMs: verdict.againInMs };
  const { step, snapshot, now } = given;
  const { minutes, remedy, pollMs = SHORTEST_POLL } = verdict.deadline;
  const longestPoll = Number.isFinite(pollMs) ? Math.max(pollMs, LONGEST_POLL) : LONGEST_POLL;
  const key = `${step}:${epochOf(snapshot.ledger)}:${verdict.deadline.key}`;
  const waiting =
    snapshot.task.waiting?.key === key
      ? snapshot.task.waiting
      : { key, since: now, onIssues: verdict.deadline.onIssues };
  const waited = now - waiting.since;
  const left = minutes * MINUTE - waited;
  if (left > 0)
    return {
      verdict,
      waiting,
      wakeInMs: Math.min(verdict.againInMs ?? Math.max(pollMs, waited / 2), longestPoll, left),
    };
  const reason = `${verdict.reason} Legion has waited ${count(minutes, "minute")}.`;
  const escalation: Verdict = { kind: "escalate", cause: key, reason, remedy, effects: verdict.effects };
  return { verdict: escalation, waiting, wakeInMs: LONGEST_POLL };
}

/** For a wait that ends in something milder than an escalation. `key` is its deadline's. */
export function hasWaited({ task, now }: StepContext, { key, minutes }: { key: string; minutes: number }): boolean {
  return task.waiting?.key.endsWith(`:${key}`) === true && now - task.waiting.since >= minutes * MINUTE;
}
