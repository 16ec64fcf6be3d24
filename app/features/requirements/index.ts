import type { Plan, Requirements } from "../../../action/protocol/results.ts";
import { CritiqueRounds, critiqued } from "../../engine/critique.ts";
import { entries, recorded } from "../../engine/ledger.ts";
import { graphLimits, standingGrant } from "../../engine/parent.ts";
import { defineStep, type StepContext, stepOptions } from "../../engine/step.ts";
import { doing, pass, type Verdict } from "../../engine/verdict.ts";
import { code, inertBlock, inertLine } from "../../text/inert.ts";
import { bullets, count, paragraphs } from "../../text/words.ts";
import { graphFaults } from "../graph/faults.ts";
import { reusedIds, revise } from "../graph/scope.ts";
import { taskList } from "../graph/wording.ts";

export const architect = defineStep({
  name: "architect",
  options: stepOptions({ rounds: CritiqueRounds }),
  provides: "requirements",
  seats: () => [{ role: "architect" }],

  decide(context) {
    const { ledger, runs, name, options } = context;
    const mandate = standingGrant(context, name);
    if (mandate?.requirements) {
      return pass(`Set by the graph of ${inertLine(mandate.parent)}.`, {
        revision: "mandate",
        value: mandate.requirements,
      });
    }
    const previous = runs.findLast(({ id }) => recorded(ledger, `requirements:${id}`));
    const graph = entries(ledger, "scope").at(-1)?.tasks;
    const progress = critiqued(context, {
      author: {
        role: "architect",
        handoffs: { previous_requirements: previous?.result, graph },
        brief: { graph: graphLimits(context) },
      },
      draftName: "graph",
      rounds: options.rounds,
      // An answer that has been posted stays valid, whatever has started or opened since.
      faults: (draft, id) => (recorded(ledger, `requirements:${id}`) ? [] : faultsOf(context, draft)),
      needsCritics: (draft) => draft.tasks !== undefined,
    });
    if ("verdict" in progress) return progress.verdict;

    const { id, result } = progress.run;
    const key = `requirements:${id}`;
    if (!recorded(ledger, key)) {
      return doing("Posting the requirements.", [
        { kind: "comment", key, thread: "issue", body: requirementsComment(result) },
      ]);
    }
    return written(result, id);
  },
});

function faultsOf(context: StepContext, draft: Requirements): string[] {
  const scope = entries(context.ledger, "scope").at(-1);
  if (draft.criteria.length === 0) return ["There are no acceptance criteria. Write at least one."];
  if (!draft.tasks) return scope ? ["This goal already has a graph of tasks, so the answer needs `tasks`."] : [];
  if (context.head) return ["Work on this issue is already on a branch, so it cannot be split. Leave `tasks` out."];
  const reused = scope ? reusedIds(scope, draft) : [];
  if (reused.length > 0) return reused;
  const started = scope ? context.see("children").started : [];
  const { tasks } = scope ? revise(scope, { answer: draft, started, whole: true }) : { tasks: draft.tasks };
  return graphFaults(
    tasks,
    graphLimits(context),
    started.filter(({ state }) => state === "done").map(({ id }) => id),
  );
}

function written(result: Requirements, revision: string): Verdict {
  const { criteria, tasks, route, files } = result;
  const split = tasks ? `, and split the work into ${count(tasks.length, "task")}` : "";
  const reason = `Wrote ${count(criteria.length, "acceptance criterion", "acceptance criteria")}${split}.`;
  const hint = route && { by: "architect", steps: route.skip, why: route.reason, within: files };
  return { kind: "pass", reason, handoff: { revision, value: result }, hint };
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

export function planComment({ summary, steps }: Plan): string {
  const lines = steps.map(({ title, files, depends_on }, index) => {
    const where = files.length > 0 ? `: ${files.map(code).join(", ")}` : "";
    const order = depends_on?.length ? `after ${inertLine(depends_on.join(", "))}` : "can run in parallel";
    const after = depends_on && index > 0 ? ` (${order})` : "";
    return `${index + 1}. ${inertLine(title)}${where}${after}`;
  });
  return paragraphs("### Plan", inertBlock(summary), lines.join("\n"));
}
