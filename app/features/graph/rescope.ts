import { isDeepStrictEqual } from "node:util";
import type { Requirements } from "../../../action/protocol/results.ts";
import { critiqued } from "../../engine/critique.ts";
import { issueApproval } from "../../engine/issue-approval.ts";
import type { Entry } from "../../engine/ledger.ts";
import type { StepContext } from "../../engine/step.ts";
import { doing, type Verdict } from "../../engine/verdict.ts";
import { graphFaults } from "./faults.ts";
import { graphLimits, reusedIds, revise, widenings } from "./scope.ts";
import type { Child } from "./types.ts";
import { wideningRequest } from "./wording.ts";

const ROUNDS = 3;

const INSTRUCTION =
  "Re-scope the tasks that have not started, in the light of what has ended (see the handoff `graph`). Return in `tasks` those that change or are new, and in `obsolete` those that are no longer needed, with a reason. Return neither if the graph still holds.";

/** Has the parent's architect look at the graph again, and takes up what it says. */
export function rescope(
  context: StepContext,
  given: { scope: Entry<"scope">; wave: Entry<"wave">; started: Child[] },
): Verdict {
  const { scope, wave, started } = given;
  const corrective = wave.returns > scope.returns;
  const merged = started.filter(({ state }) => state === "done").map(({ id }) => id);
  const revised = (answer: Requirements) => revise(scope, { answer, started, whole: false });
  const stateOf = (id: string) => started.find((child) => child.id === id)?.state ?? "not started";
  const progress = critiqued(context, {
    author: {
      role: "architect",
      variant: wave.key,
      handoffs: { graph: scope.tasks.map((task) => ({ ...task, state: stateOf(task.id) })) },
      feedback: [INSTRUCTION, ...(corrective ? ["The goal is not met yet. Add the tasks that mend it."] : [])],
    },
    draftName: "graph",
    rounds: ROUNDS,
    needsCritics: () => false,
    faults(answer) {
      const reused = reusedIds(scope, answer);
      if (reused.length > 0) return reused;
      const { tasks } = revised(answer);
      const idle = corrective && tasks.every(({ id }) => merged.includes(id));
      if (idle) return ["Nothing is left to run, so nothing would be mended. Add a task, with a new id."];
      return tasks.length > 0 ? graphFaults(tasks, graphLimits(context), merged) : [];
    },
  });
  if ("verdict" in progress) return progress.verdict;

  const graph = revised(progress.run.result);
  const wider = widenings(graph, { before: scope, approvedFiles: scope.approvedFiles, corrective });
  if (wider.length > 0 && "go-ahead" in context.handoffs) {
    const approval = issueApproval(context, {
      revision: progress.run.id,
      tasks: graph.tasks.length - merged.length,
      subject: "The wider scope is",
      request: () => wideningRequest(progress.run.result.summary, wider),
    });
    if (approval.kind !== "pass") return approval;
  }
  const approvedFiles = [...new Set([...scope.approvedFiles, ...wider.flatMap((task) => task.files)])];
  const { closed, returns, epoch } = wave;
  const fact = isDeepStrictEqual(graph.tasks, scope.tasks)
    ? ({ kind: "stock", closed, returns, epoch } as const)
    : ({ kind: "scope", from: scope.from, approvedFiles, ...graph, closed, returns, epoch } as const);
  return doing("Taking up the re-scoped graph.", [{ kind: "record", key: `scope:${wave.key}`, fact }]);
}
