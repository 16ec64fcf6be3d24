import type { SubTask } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import { requesterOf } from "../../engine/approvers.ts";
import type { Effect } from "../../engine/effects.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import { type Grant, routeNameOf } from "../../engine/parent.ts";
import type { StepContext } from "../../engine/step.ts";
import { depthOf, graphLimits, textOf } from "./scope.ts";
import { inOrder, remainingPaths } from "./shape.ts";
import type { Child } from "./types.ts";
import { obsoleteComment, subIssueText } from "./wording.ts";

/** Each child's issue as it was last written, by the task's id. */
export function subIssues(ledger: Entry[]): Map<string, Entry<"subIssue">> {
  return new Map(entries(ledger, "subIssue").map((entry) => [entry.id, entry]));
}

/** What brings the tracker in line with the graph. Relations wait until every issue exists. */
export function issueEffects({ ledger, issue }: StepContext, scope: Entry<"scope">): Effect[] {
  const issues = subIssues(ledger);
  const writes = inOrder(scope.tasks)
    .filter((task) => issues.get(task.id)?.text !== textOf(task))
    .map((task): Effect => {
      const key = `sub-issue:${digest(task.id)}:${scope.key}`;
      return { kind: "subIssue", key, task, text: textOf(task), ...subIssueText(task, issue) };
    });
  if (writes.length > 0) return writes;

  const relations = scope.tasks.flatMap(({ id, depends_on }): Effect[] => {
    const blockedBy = [...new Set(depends_on)].flatMap((other) => issues.get(other)?.ref ?? []).sort();
    if (blockedBy.join() === issues.get(id)?.blockedBy.join()) return [];
    return [{ kind: "relate", key: `relate:${digest(id)}:${scope.key}`, id, blockedBy }];
  });
  const drops = scope.dropped.flatMap(({ id, reason }): Effect[] => {
    const ref = issues.get(id)?.ref;
    return ref ? [{ kind: "dropSubIssue", key: `drop:${ref}`, ref, body: obsoleteComment(reason) }] : [];
  });
  return [...relations, ...drops];
}

/** The tasks whose prerequisites were all merged when the graph was last scoped, longest remaining path first. */
export function startEffects(context: StepContext, scope: Entry<"scope">, started: Child[]): Effect[] {
  const issues = subIssues(context.ledger);
  const begun = new Set(started.map(({ id }) => id));
  const closed = new Set(scope.closed);
  const ready = scope.tasks.filter(
    ({ id, depends_on }) => !begun.has(id) && depends_on.every((other) => closed.has(`${other}:done`)),
  );
  if (ready.length === 0) return [];
  const paths = remainingPaths(scope.tasks);
  return ready
    .flatMap((task): Effect<"startChild">[] => {
      const issue = issues.get(task.id);
      if (!issue) return [];
      const grant = grantFor(context, { task, tasks: scope.tasks, revision: issue.revision });
      return [
        {
          kind: "startChild",
          key: `child:${issue.ref}`,
          id: task.id,
          ref: issue.ref,
          grant,
          priority: paths.get(task.id) ?? 1,
        },
      ];
    })
    .sort((one, other) => other.priority - one.priority);
}

function grantFor(context: StepContext, given: { task: SubTask; tasks: SubTask[]; revision: string }): Grant {
  const { task, tasks, revision } = given;
  const { title, spec, criteria, files, runner, large } = task;
  const approvedBy = context.passed.flatMap(({ verdict }) => ("record" in verdict && verdict.record?.approvedBy) || []);
  // What is left of the limit is shared among those that may split again, so that the whole tree keeps to it.
  const splitters = Math.max(1, tasks.filter((other) => other.large).length);
  return {
    parent: context.issue.key,
    revision,
    requirements: large
      ? undefined
      : { summary: spec, criteria: criteria?.length ? criteria : [title], files, route: { skip: [], runner } },
    files,
    requester: requesterOf(context),
    approvedBy,
    depth: depthOf(context) + 1,
    allowance: Math.floor((graphLimits(context).tasks - tasks.length) / splitters),
    route: routeNameOf(context.ledger),
  };
}
