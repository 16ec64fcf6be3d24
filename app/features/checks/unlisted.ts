import { SECOND } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { hasWaited } from "../../engine/bounds.ts";
import { entries, epochOf, recorded } from "../../engine/ledger.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { shortSha } from "../../text/words.ts";
import { failureFeedback } from "./base-failure.ts";
import { isFailure, isLegionCheck, isNamedFor, named, namesOf, newestAttempts, type Requirement } from "./required.ts";
import { rerunFailed } from "./rerun.ts";
import type { Check } from "./types.ts";

// Checks that nobody requires cannot stop a merge. They get one try at a fix, and people are told of what stays red.

const MAY_DECLINE =
  "The checks above are not required, and are not known to fail on the base branch. Mend those that this change broke. If it broke none, change nothing, and say why.";

/** What reports under a required name is judged with that name, or does not count. */
export function unlistedAmong(all: Check[], required: Requirement[]): Check[] {
  return all.filter((check) => !isLegionCheck(check.name) && !required.some((one) => isNamedFor(one, check)));
}

/** The failed ones that are not known to fail on the base's tip. */
export function notOnBase({ see, repo }: StepContext, checks: Check[]): Check[] {
  const red = checks.filter(isFailure);
  const onBase = red.length > 0 ? namesOf(newestAttempts(see("checks", repo.sha)).filter(isFailure)) : [];
  return red.filter(({ name }) => !onBase.includes(name));
}

/** A job may wait for days for a person, so this wait gives up rather than escalates. */
export function awaitUnlisted(context: StepContext, unlisted: Check[]): Verdict | undefined {
  const { head } = pullOf(context);
  const { start_minutes: minutes, timeout_minutes } = context.config.checks;
  const key = `unlisted:${head}`;
  const running = unlisted.filter(({ kind, conclusion }) => kind === "run" && !conclusion);
  const open = running.length > 0 ? running : unlisted.filter(({ workflow }) => workflow?.over === false);
  if (open.length === 0 || recorded(context.ledger, key)) return undefined;
  const reason = `Waiting up to ${minutes} minutes for the rest of CI, which is not required: ${named(open)}.`;
  if (hasWaited(context, { key, minutes }))
    return untilDone(context, reason, [{ kind: "record", key, fact: { kind: "done" } }]);
  const pollMs = running.length > 0 ? undefined : 5 * SECOND;
  const remedy = "Look at the pull request's checks.";
  return { kind: "wait", reason, deadline: { key, minutes: minutes + timeout_minutes, remedy, pollMs } };
}

/** Once for the same checks, and never with the last of the step's `rounds`, which is kept for the required ones. */
export function mendUnlisted(context: StepContext, given: { unlisted: Check[]; rounds: number }): Verdict | undefined {
  const { ledger, name, config } = context;
  const failed = notOnBase(context, given.unlisted).filter(
    ({ kind, workflow }) => kind === "run" && workflow?.over !== false,
  );
  const cause = `unlisted:${digest(namesOf(failed).toSorted())}`;
  const returns = entries(ledger, "return").filter(({ from }) => from === name);
  const spent = returns.filter(({ epoch }) => epoch === epochOf(ledger)).length + 1 >= given.rounds;
  if (!config.checks.mend_unlisted || failed.length === 0 || spent || returns.some((one) => one.cause === cause))
    return undefined;
  // A new attempt that never appears must not hold up the task.
  const again = rerunFailed(context, failed);
  if (again?.effects) return again;
  if (again && !hasWaited(context, { key: cause, minutes: 2 })) {
    const deadline = {
      key: cause,
      minutes: config.checks.timeout_minutes,
      remedy: "Run it again.",
      pollMs: 5 * SECOND,
    };
    return { kind: "wait", reason: again.reason, deadline };
  }
  const reason = `${named(failed)} failed on ${shortSha(pullOf(context).head)}.`;
  return { kind: "redo", cause, reason, mayAnswer: true, feedback: [...failureFeedback(context, failed), MAY_DECLINE] };
}

/** Sentences for the approver and the receipt. `telling` posts the first, since approval may have been asked for already. */
export function unlistedWarnings(context: StepContext, unlisted: Check[]): { warnings: string[]; telling?: Verdict } {
  const fresh = notOnBase(context, unlisted);
  const old = unlisted.filter((check) => isFailure(check) && !fresh.includes(check));
  const base = code(pullOf(context).base);
  const open = unlisted.filter(({ conclusion }) => !conclusion);
  const cancelled = unlisted.filter(({ conclusion }) => conclusion === "cancelled");
  const news = `${named(fresh)} is not required, but **fails on this pull request**, and is not known to fail on ${base}.`;
  const warnings = [
    fresh.length > 0 ? news : [],
    old.length > 0 ? `${named(old)} is not required, and fails here as it does on ${base}.` : [],
    cancelled.length > 0 ? `${named(cancelled)} is not required, and was cancelled.` : [],
    open.length > 0 ? `${named(open)} is not required, and has not ended.` : [],
  ].flat();
  if (fresh.length === 0) return { warnings };
  const key = `unlisted-red:${digest(namesOf(fresh).toSorted())}`;
  const body = `${news} That does not stop the merge. To make it, add the check to \`checks.required\`.`;
  return { warnings, telling: untilDone(context, news, [{ kind: "comment", key, thread: "pull", body }]) };
}
