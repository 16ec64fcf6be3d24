import { Requirements } from "../../../action/protocol/results.ts";
import { entries } from "../../engine/ledger.ts";
import type { StepContext } from "../../engine/step.ts";
import type { Feature } from "../../runtime/feature.ts";
import { listed } from "../../text/words.ts";
import { approveChildren } from "./approve-children.ts";
import { subIssues } from "./children.ts";
import { closeSecondSubIssues, GRAPH_HANDLERS } from "./effects.ts";
import { graphFaults } from "./faults.ts";
import { graphReaders, tellParent } from "./readers.ts";
import { graphLimits, reusedIds, revise } from "./scope.ts";
import { inOrder } from "./shape.ts";
import { GRAPH_KEYS } from "./types.ts";
import { runWaves } from "./waves.ts";

function faultsOf(context: StepContext, draft: Requirements): string[] {
  const scope = entries(context.ledger, "scope").at(-1);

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

/** Splits a goal into tasks, and carries them out in waves in place of the step that would make one change. */
export const graph: Feature = {
  name: "graph",
  config: GRAPH_KEYS,
  splitFaults: faultsOf,

  brief(context, role) {
    if (context.step.provides !== "requirements" || role !== "architect") return undefined;
    return {
      handoffs: { graph: entries(context.ledger, "scope").at(-1)?.tasks },
      brief: { graph: graphLimits(context) },
    };
  },
  before(context) {
    const given = context.step.provides === "change" ? context.handoffs.requirements : undefined;
    const requirements = given && Requirements.safeParse(given.value).data;
    return given && requirements?.tasks ? runWaves(context, { requirements, from: given.revision }) : undefined;
  },
  atEnd: (_task, { state }) => (state === "cancelled" ? [{ kind: "stopChildren", key: "stop-children" }] : []),

  readers: graphReaders,
  fromStore: ["children"],
  effects: GRAPH_HANDLERS,
  afterVisit: tellParent,
  repair: closeSecondSubIssues,

  async onCommand(services, { name, task, comment, by }) {
    if (name !== "approve" || task.view.standing?.needs === "issue-approval") return undefined;
    const approved = await approveChildren(services, { parent: task, comment, by });
    return approved.length > 0 ? `Your approval is passed on to ${listed(approved)}.` : undefined;
  },
  subTasks(ledger) {
    const issues = subIssues(ledger);
    return inOrder(entries(ledger, "scope").at(-1)?.tasks ?? []).map((task) => ({
      ...task,
      issue: issues.get(task.id),
    }));
  },
};
