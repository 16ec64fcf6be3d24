import { MINUTE, SECOND } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { hasWaited } from "../../engine/bounds.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { RETRY, type Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { shortSha } from "../../text/words.ts";
import { bringInBase } from "./base.ts";
import { judgeChecks, named, namesOf, type Requirement } from "./required.ts";
import type { Check } from "./types.ts";

/** Starts the key of each pause, by which the store finds the paused tasks. */
export const PAUSED = "paused:";

/** The checks that a person told this task to mend, by saying `/legion retry` while it was paused for them. */
export function toldToMend(ledger: Entry[]): string[] {
  const told: string[] = [];
  let paused: string[] = [];
  for (const entry of ledger) {
    if (entry.kind === "paused") paused = entry.checks;
    else if (entry.kind === "command" && entry.name === "retry") told.push(...paused);
    else if (entry.kind === "seen" || (entry.kind === "rerun" && !entry.refused)) paused = [];
  }
  return told;
}

export function wasPausedOnHead(context: StepContext): boolean {
  return entries(context.ledger, "paused").some(({ sha }) => sha === pullOf(context).head);
}

/** Holds the task while the base fails in the same way, so that not every task sets out to fix it. */
export function awaitBase(context: StepContext, given: { failed: Check[]; required: Requirement[] }) {
  const { config, ledger, repo, see } = context;
  const told = toldToMend(ledger);
  const failed = given.failed.filter(({ name }) => !told.includes(name));
  if (!config.checks.pause_on_base_failure || failed.length === 0) return undefined;

  const onBase = judgeChecks(given.required, see("checks", repo.sha));
  const alike = (checks: Check[]) => failed.filter((check) => checks.some(({ name }) => name === check.name));
  if (alike(onBase.failed).length > 0) return pause(context, alike(onBase.failed));
  return (
    awaitBaseChecks(context, alike(onBase.running)) ??
    (wasPausedOnHead(context) && see("behind") ? bringInBase(context) : undefined)
  );
}

function pause(context: StepContext, shared: Check[]): Verdict {
  const { head, base } = pullOf(context);
  const checks = namesOf(shared);
  const key = `${PAUSED}${digest(shared.map(({ id }) => id))}`;
  const reason = `Paused: ${named(shared)} fails on the base branch ${code(base)} too, at ${shortSha(context.repo.sha)}.`;
  const remedy = `Mend ${code(base)}, and Legion goes on by itself. Or say ${RETRY} on one task, to have it mend the check.`;
  return (
    untilDone(context, reason, [{ kind: "record", key, fact: { kind: "paused", sha: head, checks } }]) ?? {
      kind: "escalate",
      cause: key,
      reason,
      remedy,
      againInMs: 2 * MINUTE,
    }
  );
}

/** A busy base always has checks running, so this wait gives up rather than escalates. */
function awaitBaseChecks(context: StepContext, running: Check[]): Verdict | undefined {
  const { head, base } = pullOf(context);
  const { start_minutes: minutes, timeout_minutes } = context.config.checks;
  const key = `base:${head}`;
  if (running.length === 0 || hasWaited(context, { key, minutes })) return undefined;
  const reason = `${named(running)} failed. Waiting to see whether it fails on ${code(base)} too.`;
  const remedy = `Look at the checks of ${code(base)}.`;
  return { kind: "wait", reason, deadline: { key, minutes: minutes + timeout_minutes, remedy, pollMs: 5 * SECOND } };
}

// What the implementer is told of CI.

const MOST_LOGS = 5;

export function failureFeedback(context: StepContext, failed: Check[]): string[] {
  const toMend = toldToMend(context.ledger);
  return failed.map((check, index) => {
    const hasLog = check.kind === "run" && index < MOST_LOGS;
    return [
      `The check "${check.name}" ${check.conclusion === "timed_out" ? "ran past its time limit. Look for what hangs or has become slow" : "failed"}.`,
      toMend.includes(check.name) && "It fails on the base branch too, and a person asked that this change mend it.",
      ...(hasLog ? [context.see("checkFailure", check.id)] : [check.description, check.url]),
    ]
      .filter(Boolean)
      .join("\n");
  });
}
