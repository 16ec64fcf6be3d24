import { MINUTE, SECOND } from "../clock.ts";
import { fenced } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { count, paragraphs } from "../text/words.ts";
import { entries, epochOf, recorded } from "./ledger.ts";
import type { Snapshot, Waiting } from "./snapshot.ts";
import { providerStage, type Stage } from "./stages.ts";
import { RETRY, type Verdict } from "./verdict.ts";

// Every loop has a bound and every wait a deadline. Steps only state them; they are enforced here.

const SHORTEST_POLL = 30 * SECOND;
const LONGEST_POLL = 5 * MINUTE;

/** Turns a `redo` into a recorded return, or into an escalation once its rounds are used up. */
export function boundRounds(verdict: Verdict, given: { stage: Stage; stages: Stage[]; snapshot: Snapshot }): Verdict {
  if (verdict.kind !== "redo") return verdict;
  const { stage, stages, snapshot } = given;
  const { cause, feedback, mayAnswer, byPerson, acceptable } = verdict;
  const epoch = epochOf(snapshot.ledger);
  const key = `return:${stage.name}:${epoch}:${cause}`;
  // A route may lack the step that `back_to` names.
  const target =
    stages.find(({ name }) => name === stage.backTo) ?? providerStage(stages, stage.step.returns?.to ?? "");
  const to = target?.name;
  const used = entries(snapshot.ledger, "return").filter(
    (entry) => entry.from === stage.name && entry.epoch === epoch && !entry.byPerson,
  );
  if (to && !recorded(snapshot.ledger, key) && (verdict.byPerson || used.length < stage.rounds)) {
    const fact = {
      kind: "return",
      from: stage.name,
      to,
      cause,
      feedback,
      epoch,
      mayAnswer,
      byPerson,
      acceptable,
    } as const;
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
  const waiting = snapshot.task.waiting?.key === key ? snapshot.task.waiting : { key, since: now };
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
