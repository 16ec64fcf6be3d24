import { awaitTicket, blockedBy } from "../../engine/holds.ts";
import { defineStep, pullOf, type StepContext, stepOptions, untilDone } from "../../engine/step.ts";
import { doing, type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { finalMessage } from "../implement/messages.ts";
import { mergeMethod, nativeObstacles } from "./branch-rules.ts";
import { enqueue, followQueue, hasGitHubQueue, queueRunsEveryCheck, reportOnGroup } from "./github-queue.ts";
import { readinessEffects } from "./ready.ts";
import { awaitGitHub, awaitRules, awaitTurn } from "./turn.ts";

export const mergeStep = defineStep({
  name: "merge",
  reads: ["head", "conversation"],
  options: stepOptions({}),
  needs: ["change"],
  uses: ["requirements", "approval"],
  last: true,
  returns: { to: "change", rounds: 0 },

  decide(context) {
    const held = awaitTicket(context) ?? blockedBy(context) ?? reportReady(context) ?? awaitPeople(context);
    if (held) return held;
    const queued = hasGitHubQueue(context);
    const reporting = queued ? reportOnGroup(context) : undefined;
    if (reporting) return reporting;
    if (context.config.merge.stop_at_ready) return leaveToOthers(context);
    if (queued) return mergeByGitHubQueue(context);
    return awaitRules(context) ?? awaitTurn(context) ?? mergeNow(context);
  },
});

function reportReady(context: StepContext): Verdict | undefined {
  const { config, ledger, passed: gates } = context;
  const effects = readinessEffects({ config, ledger, gates, sha: pullOf(context).head });
  return untilDone(context, "Reporting that every gate has passed.", effects);
}

function awaitPeople(context: StepContext): Verdict | undefined {
  const objection = context.see("reviews").find((review) => review.state === "changes_requested");
  const reasons = objection ? [`${code(objection.by)} asked for changes.`] : nativeObstacles(context).reasons;
  if (reasons.length === 0) return undefined;
  return waitForPerson(reasons.join(" "), `Settle that on ${pullOf(context).url}, and Legion merges it.`);
}

function readyLine(context: StepContext): string {
  const { number, head } = pullOf(context);
  return `READY #${number} at ${head}`;
}

/** Only for whoever merges in Legion's place. Otherwise the line is in the receipt. */
function announce(context: StepContext): Verdict | undefined {
  const body = readyLine(context);
  const key = `ready:${pullOf(context).head}`;
  return untilDone(context, "Announcing that it is ready.", [
    { kind: "comment", key, thread: "pull", body, urgent: true },
  ]);
}

function leaveToOthers(context: StepContext): Verdict {
  const { head, url } = pullOf(context);
  const remedy = `Merge ${url}, or see why the queue that should has not.`;
  const deadline = { key: `ready:${head}`, minutes: 24 * 60, remedy, pollMs: Number.POSITIVE_INFINITY };
  const reason = `${readyLine(context)}. The config leaves the merge to a person or another queue.`;
  return awaitGitHub(context) ?? announce(context) ?? { kind: "wait", reason, remedy, deadline };
}

function mergeByGitHubQueue(context: StepContext): Verdict {
  return (
    followQueue(context) ??
    (queueRunsEveryCheck(context) ? awaitGitHub(context) : awaitTurn(context)) ??
    enqueue(context, `${readyLine(context)}.`)
  );
}

function mergeNow(context: StepContext): Verdict {
  const { config, repo } = context;
  const { head } = pullOf(context);
  const method = mergeMethod(config, repo, context.see("rules"));
  if (!method) {
    const reason = `The repository and its branch rules do not allow ${code(config.merge.method ?? "any")} merging.`;
    return { kind: "escalate", cause: reason, reason, remedy: "Allow it, or change `merge.method` in the config." };
  }
  const text = finalMessage(context);
  return {
    ...doing(`${readyLine(context)}.`, [{ kind: "merge", key: `merge:${head}`, sha: head, method, ...text }]),
    notable: true,
  };
}
