import type { Requirements, SubTask } from "../../../action/protocol/results.ts";
import { MINUTE } from "../../clock.ts";
import { type Entry, entries, epochOf } from "../../engine/ledger.ts";
import { type StepContext, untilDone } from "../../engine/step.ts";
import { doing, RETRY, type Verdict } from "../../engine/verdict.ts";
import { count, listed } from "../../text/words.ts";
import { issueEffects, startEffects, subIssues } from "./children.ts";
import { rescope } from "./rescope.ts";
import { revise, scopeOf } from "./scope.ts";
import type { Cause, Child } from "./types.ts";
import { graphPicture } from "./wording.ts";

/** Carries out a task through its children, wave by wave. */
export function runWaves(context: StepContext, given: { requirements: Requirements; from: string }): Verdict {
  const { ledger } = context;
  const { started, typicalMs } = context.see("children");
  const scope = scopeOf(ledger);
  if (scope?.from !== given.from) return adopt(context, { ...given, before: scope, started });

  const issues = subIssues(ledger);
  const verdict =
    untilDone(context, "Writing the sub-issues.", issueEffects(context, scope)) ??
    untilDone(context, "Starting the tasks whose prerequisites are merged.", startEffects(context, scope, started)) ??
    nextWave(context, scope, started) ??
    progressOf(context, scope.tasks, started);
  return { ...verdict, picture: graphPicture({ tasks: scope.tasks, started, issues, typicalMs }) };
}

function causeNow({ ledger, name }: StepContext, started: Child[]): Cause {
  return {
    closed: started.filter(({ state }) => state !== "working").map(({ id, state }) => `${id}:${state}`),
    returns: entries(ledger, "return").filter(({ to }) => to === name).length,
    epoch: epochOf(ledger),
  };
}

function adopt(
  context: StepContext,
  given: { requirements: Requirements; from: string; before: Entry<"scope"> | undefined; started: Child[] },
): Verdict {
  const { requirements, from, before = { tasks: [], dropped: [] }, started } = given;
  const graph = revise(before, { answer: requirements, started, whole: true });
  const approvedFiles = [...new Set(graph.tasks.flatMap((task) => task.files))];
  const fact = { kind: "scope", from, approvedFiles, ...graph, ...causeNow(context, started) } as const;
  return doing("Taking up the task graph.", [{ kind: "record", key: `scope:${context.ledger.length}`, fact }]);
}

/** Closures that come while the architect is at work share the next re-scope. */
function nextWave(context: StepContext, scope: Entry<"scope">, started: Child[]): Verdict | undefined {
  const { ledger, config } = context;
  const latest = ledger.findLast(({ kind }) => kind === "wave" || kind === "scope" || kind === "stock");
  if (latest?.kind === "wave") return rescope(context, { scope, wave: latest, started });

  const now = causeNow(context, started);
  const returned = now.returns > scope.returns;
  const stalled = started.some(({ state }) => state === "stopped") && now.epoch > scope.epoch;
  const unstarted = scope.tasks.some(({ id }) => !started.some((child) => child.id === id));
  const closures = unstarted && now.closed.some((closure) => !scope.closed.includes(closure));
  if (!returned && !stalled && !closures) return undefined;

  const rescoped = config.graph.rescope || returned || stalled;
  const fact = { kind: rescoped ? "wave" : "stock", ...now } as const;
  return doing("Taking stock.", [{ kind: "record", key: `wave:${ledger.length}`, fact }]);
}

function progressOf({ ledger }: StepContext, tasks: SubTask[], started: Child[]): Verdict {
  const issues = subIssues(ledger);
  const children = started.filter(({ id }) => tasks.some((task) => task.id === id));
  const links = (some: Child[]) =>
    listed(some.slice(0, 20).map(({ id }) => `[${issues.get(id)?.issueKey}](${issues.get(id)?.url})`));
  const done = children.filter(({ state }) => state === "done");
  if (done.length === tasks.length) {
    const reason = ["No task is left to do.", "Its one task is merged."][tasks.length];
    return { kind: "pass", reason: reason ?? `All ${tasks.length} tasks are merged.`, delivered: true };
  }
  const stopped = children.filter(({ state }) => state === "stopped");
  const tally = `${done.length} of ${count(tasks.length, "task")} merged.`;
  if (!children.some(({ state }) => state === "working")) {
    const reason = `${tally} ${links(stopped)} stopped without merging, and nothing else can start.`;
    const remedy = `Say \`/legion start\` there to try again, or ${RETRY} here to have the architect plan around it.`;
    return { kind: "escalate", cause: `stopped:${stopped.map(({ id }) => id)}`, reason, remedy, takesAnswer: true };
  }
  const approvable = children.filter(({ needs }) => needs === "pull-approval");
  const needy = [...stopped, ...children.filter(({ needs }) => needs && needs !== "pull-approval")];
  const remedies = [
    approvable.length > 0 &&
      `\`/legion approve\` here approves the pull requests of ${links(approvable)}, each as it stands.`,
    needy.length > 0 && `Look at ${links(needy)}, where a person is needed.`,
  ];
  const remedy = remedies.filter(Boolean).join(" ") || undefined;
  // Each child has bounds of its own, and wakes its parent when it moves on.
  return { kind: "wait", reason: tally, remedy, awaits: [], againInMs: 30 * MINUTE };
}
