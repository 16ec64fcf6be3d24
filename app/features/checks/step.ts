import { defineStep, gateOptions, pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { pass, RETRY, type Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { shortSha } from "../../text/words.ts";
import { awaitBase, failureFeedback, toldToMend, wasPausedOnHead } from "./base-failure.ts";
import { causesOfSkips, harmlessSkips, resultsThatStand } from "./not-run.ts";
import {
  isFailure,
  type Judged,
  judgeChecks,
  MOST_NAMES,
  mayYetAppear,
  meets,
  named,
  namesOf,
  newestAttempts,
  type Requirement,
  requirementsOf,
} from "./required.ts";
import { flakyAmong, rerunCancelled, rerunFailed } from "./rerun.ts";
import type { Check } from "./types.ts";
import { awaitUnlisted, mendUnlisted, notOnBase, unlistedAmong, unlistedWarnings } from "./unlisted.ts";

const ROUNDS = 3;

export const checksStep = defineStep({
  name: "checks",
  reads: ["head"],
  options: gateOptions({}),
  needs: ["change"],
  uses: ["requirements"],
  returns: { to: "change", rounds: ROUNDS },
  comesFirst: (config) => config.checks.before_gates,

  decide(context) {
    const { config, see } = context;
    const ofBranch = config.checks.from_branch_rules ? see("rules").checks : [];
    const { required, notApplicable } = requirementsOf({ config, ofBranch, touched: () => see("touchedPaths") });
    const earlier = resultsThatStand(context, required);
    const judged = judgeChecks(required, [...earlier, ...see("checks")]);
    if (judged.running.length > 0) return stillRunning(context, required);

    // A job that a required one needs is as good as required.
    const causes = causesOfSkips(context, judged).map(({ name, by }): Requirement => ({ name, ...by, exact: true }));
    const binding = [...required, ...causes];
    const { running, failed, cancelled } = judgeChecks(binding, judged.all);
    if (running.length > 0) return stillRunning(context, binding);
    if (failed.length > 0) return answerFailure(context, { failed, required: binding });
    if (cancelled.length > 0) return rerunCancelled(context, cancelled);

    const skipped = harmlessSkips(judged, required);
    const inconclusive = judged.inconclusive.filter((check) => !skipped.includes(check));
    const unsettled = inconclusive.filter(({ workflow }) => workflow?.over === false);
    if (unsettled.length > 0 || mayYetAppear(judged)) return stillRunning(context, [...judged.absent, ...unsettled]);

    const unlisted = unlistedAmong(judged.all, required);
    const mending = () => mendUnlisted(context, { unlisted, rounds: context.options.rounds ?? ROUNDS });
    if (inconclusive.length + judged.absent.length > 0)
      return mending() ?? missing(context, { ...judged, inconclusive });
    return (
      awaitUnlisted(context, unlisted) ??
      mending() ??
      allPassed(context, { passed: judged.passed, required, notApplicable, earlier, unlisted })
    );
  },
});

function stillRunning(context: StepContext, required: Requirement[]): Verdict {
  const { head } = pullOf(context);
  const remedy = "Look at the pull request's checks, and run any that hang again.";
  const deadline = { key: `running:${head}`, minutes: context.config.checks.timeout_minutes, remedy };
  return { kind: "wait", reason: `Waiting for ${named(required)} on ${shortSha(head)}.`, deadline };
}

function answerFailure(context: StepContext, given: { failed: Check[]; required: Requirement[] }): Verdict {
  const { failed } = given;
  const held = wasPausedOnHead(context)
    ? (awaitBase(context, given) ?? (failed.some(isToMend(context)) ? undefined : rerunFailed(context, failed)))
    : (rerunFailed(context, failed) ?? awaitBase(context, given));
  return held ?? sendBack(context, failed);
}

function isToMend({ ledger }: StepContext): (check: Check) => boolean {
  const told = toldToMend(ledger);
  return ({ name }) => told.includes(name);
}

function sendBack(context: StepContext, failed: Check[]): Verdict {
  const { head } = pullOf(context);
  // A job that only sums up the others says nothing in its own log.
  const beside = newestAttempts(context.see("checks")).filter(
    (check) =>
      !failed.some(({ id }) => id === check.id) &&
      failed.some(({ workflow }) => workflow && workflow.run === check.workflow?.run),
  );
  const feedback = failureFeedback(context, [...failed, ...notOnBase(context, beside)]);
  const evidence = failed.slice(0, MOST_NAMES).map(({ name, url }) => ({ label: name, url: url || undefined }));
  return { kind: "redo", cause: head, reason: `${named(failed)} failed on ${shortSha(head)}.`, feedback, evidence };
}

function missing(context: StepContext, { inconclusive, absent, foreign, all }: Judged): Verdict {
  const { head, mergeable } = pullOf(context);
  const notes = [
    ...inconclusive.map((check) => `${code(check.name)} ended as ${check.conclusion}, not a pass.`),
    ...foreign.map(({ name, by }) => `The ${code(name)} from ${code(by.app ?? by.user ?? "nobody")} does not count.`),
  ];
  const waiting = `Waiting for ${named([...absent, ...inconclusive])} on ${shortSha(head)}.`;
  const appeared = all.length > 0 ? `The checks that did appear: ${named(all)}.` : "No check appeared at all.";
  const what = foreign.length > 0 ? "the `app` or `user` under " : "";
  const remedy = `${appeared} Make CI report the required ones, or correct ${what}\`checks.required\` in \`.github/legion.yml\`; ${RETRY} waits again.`;
  // GitHub sends no event when it finds the conflict that keeps CI from starting.
  const pollMs = mergeable === null ? 100 : undefined;
  const deadline = { key: `absent:${head}`, minutes: context.config.checks.start_minutes, remedy, pollMs };
  return { kind: "wait", reason: [waiting, ...notes.slice(0, MOST_NAMES)].join(" "), deadline };
}

function allPassed(
  context: StepContext,
  given: Record<"passed" | "earlier" | "unlisted", Check[]> & Record<"required" | "notApplicable", Requirement[]>,
): Verdict {
  const { passed, earlier, unlisted, notApplicable } = given;
  const { head: sha } = pullOf(context);
  const flaky = flakyAmong(context, [...passed, ...unlisted.filter(({ conclusion }) => conclusion === "success")]);
  const among = (checks: Check[]) => (one: Requirement) => checks.some((check) => meets(one, check));
  const ranHere = given.required.filter(among(passed.filter((check) => !earlier.includes(check))));
  const skipped = given.required.filter((one) => !among(passed)(one));
  const { warnings, telling } = unlistedWarnings(context, unlisted);
  if (telling) return telling;
  const reason = [
    ranHere.length > 0 && `${named(ranHere)} passed on ${shortSha(sha)}.`,
    earlier.length > 0 && `${named(earlier)} passed on an earlier commit, and its paths have not changed since.`,
    skipped.length > 0 && `${named(skipped)} was skipped or neutral, which the branch's rule accepts.`,
    flaky.length > 0 && `${named(flaky)} is flaky: it failed, and passed when run again.`,
    notApplicable.length > 0 && `${named(notApplicable)} is not applicable to the changed paths.`,
    ...warnings,
  ].filter(Boolean);
  const evidence = [
    ...unlisted.filter(isFailure).map(({ name, url }) => ({ label: `${name}: failed`, url: url || undefined })),
    ...passed.map(({ name, url }) => ({ label: name, url: url || undefined })),
    ...notApplicable.map(({ name }) => ({ label: `${name}: not applicable` })),
  ];
  const fact = { kind: "flaky", sha, checks: namesOf(flaky) } as const;
  return (
    untilDone(
      context,
      "Noting a flaky check.",
      flaky.length > 0 ? [{ kind: "record", key: `flaky:${sha}`, fact }] : [],
    ) ??
    pass(reason.join(" ") || "No check is required but Legion's own.", undefined, {
      sha,
      evidence,
      warnings,
      inCase: "CI",
    })
  );
}
