import { digest } from "../../../digest.ts";
import type { Config } from "../../../engine/config.ts";
import type { Effect } from "../../../engine/effects.ts";
import { pullAccess } from "../../../engine/ledger.ts";
import {
  defineStep,
  type Policy,
  type StepContext,
  stepOptions,
  type TaskContext,
  untilDone,
} from "../../../engine/step.ts";
import { doing, pass, type Verdict } from "../../../engine/verdict.ts";
import { work } from "../../../engine/work.ts";
import { paragraphs } from "../../../text/words.ts";
import { proofFindings, whatWasProved } from "../judge.ts";
import { needsRun, planProof, withoutInert } from "../plan.ts";
import { type Found, foundKey, type Request, requestIn, VERIFY_CHECK } from "./types.ts";
import { AGAIN, blockedElsewhere, FORK_WAITS, type Report, reportOn } from "./wording.ts";

const NAME = "verify";

/** Both gates on a pull request that has no implementer to go back to. It is the one step of a task of its own. */
export const verifyStep = defineStep({
  name: NAME,
  reads: ["head"],
  options: stepOptions({}),
  essential: true,
  problem: ({ config }) =>
    config.pipeline.length > 1
      ? "`verify` is a key of the config, for other people's pull requests. In `pipeline`, name `integrity` and `tdd`."
      : undefined,

  decide(context) {
    const asked = requestIn(context.ledger);
    if (!asked) return { kind: "skip", reason: "Nobody has asked for it." };
    const { key, request, found } = asked;
    if (!found) {
      const outcome = request.found ?? runGates(context, request, key);
      if ("verdict" in outcome) return outcome.verdict;
      const { findings, proved, unrun } = outcome;
      const fact = { kind: "verified", findings, proved, unrun } as const;
      return doing("Taking note of what the gates found.", [{ kind: "record", key: foundKey(asked), fact }]);
    }
    const report = reportOnCommit(context, request, found);
    const effects: Effect[] = [{ kind: "check", key: reportKey(key), name: VERIFY_CHECK, sha: request.sha, ...report }];
    // Each push gets its check. People are notified only when they asked, or of something new.
    if (request.askedBy || ![request.told, seriousIn()].includes(seriousIn(found))) {
      const body = paragraphs(`### Legion verify: ${report.title.toLowerCase()}`, report.summary);
      effects.push({ kind: "comment", key: `verify:${digest(key)}`, thread: "issue", body });
    }
    return untilDone(context, "Reporting what the gates found.", effects) ?? pass(`${report.title}.`);
  },
});

/** A check belongs to a commit, so a second pull request with a kinder base must not clear the first. */
function reportOnCommit({ config, see }: StepContext, request: Request, found: Found): Report {
  const { fail_on } = config.verify;
  const report = reportOn(request, found, fail_on);
  const twins = report.passed ? see("twins", request.sha) : [];
  const blocked = twins.find((twin) => !reportOn(twin.request, twin.found, fail_on).passed);
  return blocked ? blockedElsewhere(report, blocked.request.pull) : report;
}

export const reportKey = (requestKey: string) => `verify-check:${requestKey}`;

export const seriousIn = (found?: Found) =>
  digest(found?.findings.flatMap(({ id, level }) => (level === "note" ? [] : id)) ?? [], found?.unrun ?? "");

function runGates(context: StepContext, request: Request, key: string): Found | { verdict: Verdict } {
  const { fork, askedBy, refactor = false } = request;
  const { see, config } = context;
  const integrity = see("weakenings");
  const unrun = (why: string): Found => ({ findings: integrity, proved: "", unrun: why });
  const { files, complete } = see("changedFiles");
  if (!complete) return unrun("GitHub lists no more than 3,000 files of a change, so its tests cannot all be found.");

  const whole = planProof(files, config.tdd, config.codebase.lessons_folder, { refactor });
  const plan = withoutInert(whole, ({ source }) => see("inert", source));
  if (needsRun(plan) && fork && !askedBy) return unrun(FORK_WAITS);
  const progress = needsRun(plan)
    ? work(context, { role: "prover", brief: plan.brief, variant: key, secretless: fork || undefined })
    : undefined;
  if (progress && "verdict" in progress) {
    // This task takes no `/legion retry`, and a required check must not be left open.
    const { kind, reason } = progress.verdict;
    return kind === "escalate" ? unrun(paragraphs(reason, `Say ${AGAIN} to try again.`)) : progress;
  }
  const proof = progress?.run.result;
  return {
    findings: [...integrity, ...proofFindings(plan, proof, { refactor })],
    proved: whatWasProved(plan, proof, { refactor }),
  };
}

/** A branch that requires the check requires it of Legion's own pull requests too, which their pipeline has judged. */
function onOwnPull({ config, ledger, pull }: TaskContext): Effect[] {
  if (config.verify.authors.length === 0 || !pull || pullAccess(ledger) !== "own") return [];
  const report = { title: "Legion's own pull request", summary: "It has passed the gates of its own pipeline." };
  return [{ kind: "check", key: reportKey(pull.head), name: VERIFY_CHECK, sha: pull.head, passed: true, ...report }];
}

const configs = new WeakMap<Config, Config>();

export const verifyPolicy: Pick<Policy, "configFor" | "before" | "atRest"> = {
  configFor(config, ledger) {
    if (!requestIn(ledger)) return undefined;
    if (!configs.has(config)) configs.set(config, { ...config, pipeline: [NAME] });
    return configs.get(config);
  },
  before: (context) =>
    context.step.last ? untilDone(context, `Reporting \`${VERIFY_CHECK}\`.`, onOwnPull(context)) : undefined,
  // A pipeline may leave the merge to a person.
  atRest: (task, { steps }) =>
    steps.length > 0 && steps.every(({ verdict }) => verdict?.kind === "pass" || verdict?.kind === "skip")
      ? onOwnPull(task)
      : [],
};
