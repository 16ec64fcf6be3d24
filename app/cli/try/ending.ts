import type { TaskOverview } from "../../store/overview.ts";
import { listed } from "../../text/words.ts";
import { plainText } from "../plain-text.ts";

export interface Ending {
  outcome: "merged" | "waiting" | "escalated" | "failed";
  why: string;
}

const UNDER_WAY = ["queued", "dispatched", "running"];

/** How the goal has ended, or undefined while it or any task of its graph can still move on. */
export function endingOf(goal: TaskOverview, tasks: TaskOverview[]): Ending | undefined {
  if (goal.state === "cancelled") return { outcome: "failed", why: `The task was cancelled.\n${explain(goal)}` };
  if (goal.state !== "open") return completed(tasks);

  const open = tasks.filter(({ state }) => state === "open");
  const stuck = open.filter(({ standing }) => standing?.kind === "escalate" || standing?.needs === "person");
  const waitsForChildren = ({ id, standing, runs }: TaskOverview) =>
    open.some(({ parent }) => parent === id) &&
    standing?.kind === "wait" &&
    !standing.needs &&
    !runs.some(({ outcome }) => UNDER_WAY.includes(outcome));
  if (!open.every((task) => stuck.includes(task) || waitsForChildren(task))) return undefined;
  return {
    outcome: stuck.some(({ standing }) => standing?.kind === "escalate") ? "escalated" : "waiting",
    why: stuck.map((task) => (tasks.length > 1 ? `${task.key}: ` : "") + explain(task)).join("\n\n"),
  };
}

function completed(tasks: TaskOverview[]): Ending {
  const pulls = tasks.flatMap(({ state, pull }) => (state === "merged" && pull ? [`#${pull}`] : []));
  if (pulls.length === 0 || tasks.some(({ state, pull }) => state === "finished" && pull))
    return { outcome: "waiting", why: "The pipeline ended without a merge." };
  const why = pulls.length > 1 ? `Pull requests ${listed(pulls)} are merged.` : `Pull request ${pulls[0]} is merged.`;
  return { outcome: "merged", why };
}

export function explain(task: TaskOverview | undefined): string {
  if (!task?.standing) return "Legion has not taken up the issue.";
  const { step, reason, remedy = "" } = task.standing;
  return `At ${step}: ${plainText(`${reason}\n\n${remedy}`)}`;
}
