import { z } from "zod";
import { Work } from "../../../action/protocol/results.ts";
import { squashMessage } from "../../reports/pull-request.ts";
import { code } from "../../text/inert.ts";
import { count, shortSha } from "../../text/words.ts";
import { mergeMethod, nativeObstacles } from "../branch-rules.ts";
import { conflictOf } from "../conflict.ts";
import { entries } from "../ledger.ts";
import { isLessonPath } from "../lesson-path.ts";
import { stepOptions } from "../options.ts";
import { defineStep, pullOf, type StepContext, untilDone } from "../step.ts";
import { doing, type Verdict, waitForPerson } from "../verdict.ts";

export const merge = defineStep({
  name: "merge",
  options: stepOptions({}),
  needs: ["change"],
  uses: ["approval"],
  last: true,
  survives: ["base-merge", "lessons"],

  decide(context) {
    return (
      conflictOf(pullOf(context)) ??
      unprovenLessons(context) ??
      awaitPeople(context) ??
      awaitRules(context) ??
      awaitTurn(context) ??
      awaitGitHub(context) ??
      announceAndMerge(context)
    );
  },
});

/** The review carried over the retro's commits on the ledger's word. GitHub must agree that they hold only lessons. */
function unprovenLessons({ ledger, lineage, see }: StepContext): Verdict | undefined {
  const lessons = entries(ledger, "commit").filter(({ made, sha }) => made === "lessons" && lineage.includes(sha));
  const unproven = lessons.find(({ sha, parent }) => {
    const { parents, paths, complete } = see("commit", sha);
    return !(complete && parents.join() === parent && paths.every(isLessonPath));
  });
  if (!unproven) return undefined;
  const reason = `${shortSha(unproven.sha)} came after the review, and Legion cannot prove that it holds only lessons.`;
  return { kind: "escalate", cause: unproven.sha, reason, remedy: "Push any commit to have the whole reviewed again." };
}

function awaitPeople(context: StepContext): Verdict | undefined {
  const objection = context.see("reviews").find((review) => review.state === "changes_requested");
  const reasons = objection ? [`${code(objection.by)} asked for changes.`] : nativeObstacles(context).reasons;
  if (reasons.length === 0) return undefined;
  return waitForPerson(reasons.join(" "), `Settle that on ${pullOf(context).url}, and Legion merges it.`);
}

/** One at a time per base, so that each is checked together with everything merged before it. */
function awaitTurn(context: StepContext): Verdict | undefined {
  const { task, repo } = context;
  const { head, base } = pullOf(context);
  if (task.queuePlace === undefined) return doing("Joining the merge queue.", [{ kind: "joinQueue", key: "queue" }]);
  if (task.queuePlace > 0) {
    const remedy = "See what holds up the pull requests ahead of it.";
    const deadline = { key: `queue:${task.queuePlace}`, minutes: 240, remedy, pollMs: Number.POSITIVE_INFINITY };
    return { kind: "wait", reason: `In the merge queue, behind ${count(task.queuePlace, "other")}.`, deadline };
  }
  if (!context.see("behind")) return undefined;
  return doing(`Bringing in the latest ${code(base)}, so that the checks judge what will land.`, [
    {
      kind: "updateBranch",
      key: `update:${entries(context.ledger, "seen").length}:${repo.sha}`,
      sha: head,
      base: repo.sha,
    },
  ]);
}

function awaitRules(context: StepContext): Verdict | undefined {
  const { blocked, head, url } = pullOf(context);
  if (!blocked) return undefined;
  const remedy = `The merge box of ${url} says what is missing.`;
  const deadline = { key: `blocked:${head}`, minutes: context.config.checks.timeout_minutes, remedy };
  return { kind: "wait", reason: "A rule of the branch blocks the merge, such as another required check.", deadline };
}

function awaitGitHub(context: StepContext): Verdict | undefined {
  const { mergeable, head } = pullOf(context);
  if (mergeable !== null) return undefined;
  const deadline = { key: `unknown:${head}`, minutes: 30, remedy: "Check GitHub's status.", pollMs: 100 };
  return { kind: "wait", reason: "GitHub is working out whether it can be merged.", deadline };
}

function announceAndMerge(context: StepContext): Verdict {
  const { config, repo, issue, task, runs, handoffs } = context;
  const { number, head, title } = pullOf(context);
  const method = mergeMethod(config, repo, context.see("rules"));
  if (!method) {
    const reason = `The repository and its branch rules do not allow ${code(config.merge.method ?? "any")} merging.`;
    return { kind: "escalate", cause: reason, reason, remedy: "Allow it, or change `merge.method` in the config." };
  }
  const ready = `READY #${number} at ${head}`;
  const first = runs.find((run) => run.request.writes === "anywhere" && run.status === "succeeded");
  const text = squashMessage({
    title,
    pull: number,
    summary: Work.safeParse(first?.result).data?.summary ?? "",
    issue: { ...issue, service: task.service },
    approvers: z.array(z.string()).default([]).parse(handoffs.approval?.value),
  });
  return (
    untilDone(context, `${ready}.`, [{ kind: "comment", key: `ready:${head}`, thread: "pull", body: ready }]) ?? {
      ...doing(`${ready}.`, [{ kind: "merge", key: `merge:${head}`, sha: head, method, ...text }]),
      notable: true,
    }
  );
}
