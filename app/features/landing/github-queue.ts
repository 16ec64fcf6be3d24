import type { Effect } from "../../engine/effects.ts";
import { entries, epochOf } from "../../engine/ledger.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { doing, RETRY, type Verdict } from "../../engine/verdict.ts";
import { fenced } from "../../text/inert.ts";
import { paragraphs } from "../../text/words.ts";
import { bringInBase } from "../checks/base.ts";
import { configuredChecks, countsAs, isLegionCheck, judgeChecks } from "../checks/required.ts";
import { gateSummary, READY_CHECK, standingRequest } from "./ready.ts";

export function hasGitHubQueue({ config, see }: StepContext): boolean {
  return config.merge.github_queue ?? see("rules").mergeQueue;
}

/** GitHub's queue waits only for what the branch requires. If Legion requires more, it keeps its own order too. */
export function queueRunsEveryCheck({ config, see }: StepContext): boolean {
  return configuredChecks(config).every(({ name }) => see("rules").checks.some((rule) => countsAs(name, rule.name)));
}

/** The queue tests a commit of its own, and wants Legion's checks there too, whoever put the pull request in. */
export function reportOnGroup(context: StepContext): Verdict | undefined {
  const { config, ledger, passed, see } = context;
  const { head } = pullOf(context);
  const { group: sha } = see("queueEntry", standingRequest(ledger, head)?.request);
  if (!sha) return undefined;
  const steps = passed.flatMap(({ name, verdict }) => (verdict.kind === "pass" ? `legion/${name}` : []));
  // That one is for other authors, and asks no more of Legion's own change than its pipeline does.
  const earned = [...steps, "legion/verify"];
  const required = see("rules").checks.filter(({ name }) => isLegionCheck(name) && earned.includes(name));
  const names = new Set([...(config.checks.ready_check ? [READY_CHECK] : []), ...required.map(({ name }) => name)]);
  const report = { sha, passed: true, title: `Every gate passed on ${head.slice(0, 7)}`, summary: gateSummary(passed) };
  return untilDone(context, "Reporting Legion's checks on the merge group.", [
    { kind: "record", key: `group:${sha}`, fact: { kind: "mergeGroup", sha, head } },
    ...[...names].map((name): Effect => ({ kind: "check", key: `group:${sha}:${name}`, name, ...report })),
  ]);
}

export function enqueue(context: StepContext, reason: string): Verdict {
  const key = `enqueue:${entries(context.ledger, "enqueued").length}`;
  return { ...doing(reason, [{ kind: "enqueue", key, sha: pullOf(context).head }]), notable: true };
}

/** Undefined when the pull request is yet to be put in the queue. */
export function followQueue(context: StepContext): Verdict | undefined {
  const { ledger, see } = context;
  const { head, url } = pullOf(context);
  const asked = standingRequest(ledger, head);
  if (!asked) return undefined;
  const { state, refusal } = see("queueEntry", asked.request);
  if (state !== "out") {
    const remedy = `The merge box of ${url} shows what the queue waits for.`;
    const pollMs = state === "queued" ? undefined : 500;
    const deadline = { key: `${asked.key}:${state}`, minutes: 480, remedy, pollMs };
    return { kind: "wait", reason: "In GitHub's merge queue.", deadline };
  }
  if (asked.epoch < epochOf(ledger)) return undefined;
  // With the base brought in, the same failure shows on the head, and goes to the implementer.
  if (groupFailed(context) && see("behind")) return bringInBase(context);
  const reason = refusal
    ? paragraphs("GitHub's merge queue refused the pull request:", fenced(refusal))
    : "The pull request was taken out of GitHub's merge queue.";
  const remedy = `${url} says why. ${RETRY} puts it back.`;
  return { kind: "escalate", cause: asked.key, reason, remedy };
}

function groupFailed(context: StepContext): boolean {
  const { ledger, see } = context;
  const group = entries(ledger, "mergeGroup").findLast(({ head }) => head === pullOf(context).head);
  return group !== undefined && judgeChecks(see("rules").checks, see("checks", group.sha)).failed.length > 0;
}
