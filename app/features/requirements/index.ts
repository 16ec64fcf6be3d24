import { isDeepStrictEqual } from "node:util";
import type { Requirements } from "../../../action/protocol/results.ts";
import { CritiqueRounds, critiqued } from "../../engine/critique.ts";
import { entries, postKey, recorded } from "../../engine/ledger.ts";
import { standingGrant } from "../../engine/parent.ts";
import type { Run } from "../../engine/run.ts";
import { defineStep, firstOf, type Step, type StepContext, stepOptions } from "../../engine/step.ts";
import { doing, type Handoff, pass, type Verdict } from "../../engine/verdict.ts";
import type { Feature } from "../../runtime/feature.ts";
import { code, inertBlock, inertLine } from "../../text/inert.ts";
import { taskList } from "../../text/sub-tasks.ts";
import { bullets, count, paragraphs } from "../../text/words.ts";

const architect = defineStep({
  name: "architect",
  reads: ["requirements"],
  options: stepOptions({ rounds: CritiqueRounds }),
  provides: "requirements",
  seats: () => [{ role: "architect" }],

  decide(context) {
    const { ledger, runs, options } = context;
    const grant = standingGrant(context);
    if (grant?.requirements) {
      return pass(`Set by the graph of ${inertLine(grant.parent)}.`, {
        revision: "mandate",
        value: grant.requirements,
      });
    }
    const posted = runs.filter((run) => recorded(ledger, postKey("requirements", run)));
    const progress = critiqued(context, {
      author: { role: "architect", handoffs: { previous_requirements: posted.at(-1)?.result } },
      draftName: "graph",
      rounds: options.rounds,
      // An answer that has been posted stays valid, whatever has started or opened since.
      faults: (draft, id) => (recorded(ledger, postKey("requirements", { id })) ? [] : faultsOf(context, draft)),
      needsCritics: (draft) => draft.tasks !== undefined,
    });
    if ("verdict" in progress) return progress.verdict;

    const { id, result } = progress.run;
    const key = postKey("requirements", { id });
    const post = recorded(ledger, key) ? undefined : { key, body: requirementsComment(result) };
    if (post && !approvalFollows(context)) return posting(post);
    const revision = firstToWrite(context, { posted: post ? [...posted, progress.run] : posted, id });
    return written(result, { revision, run: id, post });
  },
});

const approvesRequirements = ({ approval, uses }: Step) => Boolean(approval && uses?.includes("requirements"));

/** Then its request holds the requirements. If it asks nobody after all, they are posted before the step after it. */
function approvalFollows({ stages, name }: StepContext): boolean {
  const [next, ...later] = stages.slice(stages.findIndex((stage) => stage.name === name) + 1);
  return next !== undefined && approvesRequirements(next.step) && later.some(({ step }) => step.essential);
}

function posting(post: NonNullable<Handoff["post"]>): Verdict {
  return doing("Posting the requirements.", [{ kind: "comment", thread: "issue", ...post }]);
}

function written(result: Requirements, from: Omit<Handoff, "value">): Verdict {
  const { criteria, tasks, route, files } = result;
  const split = tasks ? `, and split the work into ${count(tasks.length, "task")}` : "";
  const reason = `Wrote ${count(criteria.length, "acceptance criterion", "acceptance criteria")}${split}.`;
  const hint = route && { by: "architect", steps: route.skip, why: route.reason, within: files };
  return { kind: "pass", reason, handoff: { ...from, value: result }, hint };
}

export function requirementsComment({ summary, criteria, scenarios = [], tasks, route }: Requirements): string {
  return paragraphs(
    "### Requirements",
    inertBlock(summary),
    "**Acceptance criteria**",
    criteria.map((criterion, index) => `${index + 1}. ${inertLine(criterion)}`).join("\n"),
    scenarios.length > 0 && paragraphs("**End-to-end scenarios**", bullets(scenarios.map(inertLine))),
    route?.skip.length ? `**Steps to skip, unless they are required:** ${route.skip.map(code).join(", ")}` : undefined,
    tasks && paragraphs("### Tasks", taskList(tasks)),
  );
}

/** The same requirements, written again in answer to a person, are no new ones. After a step's return they are. */
function firstToWrite({ ledger, name }: StepContext, { posted, id }: { posted: Run[]; id: string }): string {
  const returns = entries(ledger, "return").filter(({ to }) => to === name);
  const upToNow = posted.slice(0, posted.findIndex((run) => run.id === id) + 1);
  const isNew = (run: Run, before: Run | undefined) =>
    !isDeepStrictEqual(run.result, before?.result) ||
    returns.slice(before?.request.returns, run.request.returns).some(({ from }) => from !== "person");
  return upToNow.findLast((run, place) => isNew(run, upToNow[place - 1]))?.id ?? id;
}

function faultsOf(context: StepContext, draft: Requirements): string[] {
  if (draft.criteria.length === 0) return ["There are no acceptance criteria. Write at least one."];
  const ofSplit = firstOf(context.features, (feature) => feature.splitFaults?.(context, draft));
  return ofSplit ?? (draft.tasks ? ["Work cannot be split here. Leave `tasks` out."] : []);
}

export const requirements: Feature = {
  name: "requirements",
  steps: [architect],
  before: ({ requirements, step }) =>
    requirements?.post && !approvesRequirements(step) ? posting(requirements.post) : undefined,
};
