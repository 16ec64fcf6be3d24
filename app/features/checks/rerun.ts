import { SECOND } from "../../clock.ts";
import { entries } from "../../engine/ledger.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { doing, type Verdict } from "../../engine/verdict.ts";
import { wasPausedOnHead } from "./base-failure.ts";
import { named } from "./required.ts";
import type { Check } from "./types.ts";

const BY_HAND = "Run it again from the pull request's checks. Legion goes on once it passes.";

/** The attempts at this head that Legion has had run again. A pause for the base's sake wipes the slate. */
function rerunAttempts(context: StepContext) {
  const { ledger } = context;
  const reruns = entries(ledger.slice(ledger.findLastIndex(({ kind }) => kind === "paused") + 1), "rerun");
  return reruns
    .filter(({ sha }) => sha === pullOf(context).head)
    .flatMap(({ checks, refused }) => checks.map((check) => ({ ...check, refused })));
}

/** Each failed check gets one more attempt. Undefined once one of them has had it, or can have none. */
export function rerunFailed(context: StepContext, failed: Check[]): Verdict | undefined {
  if (!context.config.checks.rerun_failed) return undefined;
  const earlier = rerunAttempts(context).filter((attempt) => attempt.failed);
  const isFinal = ({ id, name, workflow }: Check) => {
    const own = earlier.find((attempt) => attempt.id === id);
    return !workflow || (own ? own.refused : earlier.some((attempt) => attempt.name === name));
  };
  if (failed.some(isFinal)) return undefined;
  const reason = `${named(failed)} failed, and is run once more before any fix.`;
  return runAgain(context, { checks: failed, failed: true, reason });
}

/** A cancelled check says nothing about the code: it is run once more, and costs no round. */
export function rerunCancelled(context: StepContext, cancelled: Check[]): Verdict {
  const earlier = rerunAttempts(context).filter((attempt) => !attempt.failed);
  const twice = cancelled.filter((check) => {
    const attempts = earlier.filter(({ name }) => name === check.name);
    return attempts.length > 0 && attempts.every(({ id }) => id < check.id);
  });
  if (twice.length > 0) {
    const cause = `cancelled:${pullOf(context).head}`;
    return { kind: "escalate", cause, reason: `${named(twice)} was cancelled twice.`, remedy: BY_HAND };
  }
  const how = cancelled.every((check) => check.workflow) ? "is run again" : "Legion cannot run it again";
  const reason = `${named(cancelled)} was cancelled, and ${how}.`;
  return runAgain(context, { checks: cancelled, failed: false, reason });
}

function runAgain(context: StepContext, given: { checks: Check[]; failed: boolean; reason: string }): Verdict {
  const { checks, failed, reason } = given;
  const { head } = pullOf(context);
  const { start_minutes, timeout_minutes } = context.config.checks;
  const asked = rerunAttempts(context).map(({ id }) => id);
  const next = checks.find((check) => check.workflow && !asked.includes(check.id));
  if (!next?.workflow) {
    const deadline = { key: `rerun:${head}`, minutes: start_minutes, remedy: BY_HAND, pollMs: 5 * SECOND };
    return { kind: "wait", reason, deadline };
  }
  const { run, attempt, over } = next.workflow;
  if (!over) {
    const remedy = "Cancel the jobs that hang.";
    const deadline = { key: `running:${head}`, minutes: timeout_minutes, remedy, pollMs: 5 * SECOND };
    return { kind: "wait", reason: `${reason} The rest of its workflow must end first.`, deadline };
  }
  const together = checks.filter((check) => check.workflow?.run === run).map(({ name, id }) => ({ name, id, failed }));
  const key = `rerun:${next.id}:${entries(context.ledger, "paused").length}`;
  return doing(reason, [{ kind: "rerun", key, sha: head, run, attempt, checks: together }]);
}

/** Those that failed on this head, and passed when run again. */
export function flakyAmong(context: StepContext, passed: Check[]): Check[] {
  // What failed with the base, and passed once that did, had a cause.
  if (wasPausedOnHead(context)) return [];
  const failures = rerunAttempts(context).filter((attempt) => attempt.failed);
  return passed.filter((check) => failures.some(({ name }) => name === check.name));
}
