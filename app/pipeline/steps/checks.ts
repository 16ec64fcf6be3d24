import { code } from "../../text/inert.ts";
import { listed, shortSha } from "../../text/words.ts";
import type { Check } from "../checks/types.ts";
import { conflictOf } from "../conflict.ts";
import { entries } from "../ledger.ts";
import { gateOptions } from "../options.ts";
import { judgeChecks, newestAttempts } from "../required-checks.ts";
import { defineStep, pullOf, type StepContext } from "../step.ts";
import { doing, pass, RETRY, type Verdict } from "../verdict.ts";

const MOST_LOGS = 5;
const MOST_NAMES = 20;

export const checks = defineStep({
  name: "checks",
  options: gateOptions({}),
  needs: ["change"],
  returns: { to: "change", rounds: 3 },

  decide(context) {
    const pull = pullOf(context);
    // A pull request with a conflict gets no CI at all, so waiting would be for nothing.
    const conflict = conflictOf(pull);
    if (conflict) return conflict;

    const { required } = context.config.checks;
    const all = newestAttempts(context.see("checks"));
    const { running, failed, cancelled, inconclusive, absent } = judgeChecks(required, all);
    if (running.length > 0) return stillRunning(context);
    if (failed.length > 0) return sendBack(context, failed);
    if (cancelled.length > 0) return runAgain(context, cancelled);
    if (inconclusive.length + absent.length > 0) return missing(context, { inconclusive, absent, all });
    return pass(`${names(required)} passed on ${shortSha(pull.head)}.`);
  },
});

function names(items: (string | Check)[]): string {
  return listed(items.slice(0, MOST_NAMES).map((item) => code(typeof item === "string" ? item : item.name)));
}

function stillRunning(context: StepContext): Verdict {
  const { head } = pullOf(context);
  const { required, timeout_minutes } = context.config.checks;
  const remedy = "Look at the pull request's checks, and run any that hang again.";
  const deadline = { key: `running:${head}`, minutes: timeout_minutes, remedy };
  return { kind: "wait", reason: `Waiting for ${names(required)} on ${shortSha(head)}.`, deadline };
}

function sendBack(context: StepContext, failed: Check[]): Verdict {
  const { head } = pullOf(context);
  const feedback = failed.map((check, index) => {
    const details = index < MOST_LOGS ? context.see("checkFailure", check.id) : "";
    return `The check "${check.name}" failed.\n${details}`.trim();
  });
  return { kind: "redo", cause: head, reason: `${names(failed)} failed on ${shortSha(head)}.`, feedback };
}

/** A cancelled check says nothing about the code: it is run once more, and costs no round. */
function runAgain(context: StepContext, cancelled: Check[]): Verdict {
  const { head } = pullOf(context);
  const reruns = entries(context.ledger, "rerun").filter((entry) => entry.sha === head);
  const earlier = (check: Check) => reruns.flatMap((entry) => entry.checks).filter(({ name }) => name === check.name);
  const remedy = "Run it again from the pull request's checks. Legion goes on once it passes.";

  const twice = cancelled.filter(
    (check) => earlier(check).length > 0 && earlier(check).every(({ id }) => id < check.id),
  );
  if (twice.length > 0) {
    return { kind: "escalate", cause: `cancelled:${head}`, reason: `${names(twice)} was cancelled twice.`, remedy };
  }
  const reason = `${names(cancelled)} was cancelled, and is run again.`;
  const next = cancelled.find((check) => !earlier(check).some(({ id }) => id === check.id));
  if (!next) {
    const deadline = { key: `rerun:${head}`, minutes: context.config.checks.start_minutes, remedy };
    return { kind: "wait", reason, deadline };
  }
  const together = cancelled.filter((check) => check.suite === next.suite).map(({ name, id }) => ({ name, id }));
  return doing(reason, [{ kind: "rerun", key: `rerun:${next.id}`, sha: head, suite: next.suite, checks: together }]);
}

function missing(context: StepContext, found: { inconclusive: Check[]; absent: string[]; all: Check[] }): Verdict {
  const { head } = pullOf(context);
  const { inconclusive, absent, all } = found;
  const reason = [
    `Waiting for ${names([...absent, ...inconclusive])} on ${shortSha(head)}.`,
    ...inconclusive
      .slice(0, MOST_NAMES)
      .map((check) => `${code(check.name)} ended as ${check.conclusion}, not a pass.`),
  ].join(" ");
  const appeared = all.length > 0 ? `The checks that did appear: ${names(all)}.` : "No check appeared at all.";
  const remedy = `${appeared} Make CI report the required ones, or correct \`checks.required\` in \`.github/legion.yml\`; ${RETRY} waits again.`;
  const deadline = { key: `absent:${head}`, minutes: context.config.checks.start_minutes, remedy };
  return { kind: "wait", reason, deadline };
}
