import { DAY } from "../../clock.ts";
import type { Origin } from "../../runtime/commands/receive.ts";
import { budgetOf } from "../../runtime/governor.ts";
import { startErrand } from "../../runtime/inbox/start.ts";
import type { Services } from "../../runtime/services.ts";
import { workInFlight } from "../../runtime/visit/wording.ts";
import { costReport } from "../../store/costs.ts";
import { wholeIssue } from "../../store/spend.ts";
import { isLastWord, momentOf, setSwitch } from "../../store/switches.ts";
import { openTasks, type Task } from "../../store/tasks.ts";
import { costComment } from "../../text/cost-tables.ts";
import { code } from "../../text/inert.ts";
import { dollars, listed } from "../../text/words.ts";
import type { Comment } from "../../trackers/tracker.ts";
import { doctor } from "../doctor/index.ts";

export interface Given {
  origin: Origin;
  comment: Comment;
  /** The latest task there, open or not. */
  task: Task | undefined;
  name: string;
  argument: string;
  by: string;
}

const NO_TASK = "Legion has no open task here.";

/** The commands that no step has a say in. Each is carried out at once, and gives its reply. */
const STANDALONE: Record<string, (services: Services, given: Given) => Promise<string | undefined>> = {
  pause: (services, given) => throwSwitch(services, given, "paused"),
  kill: (services, given) => throwSwitch(services, given, "killed"),
  resume: (services, given) => throwSwitch(services, given, "on"),
  status,
  cost,
  budget,
  doctor,
  review: startErrand,
  fix: startErrand,
};

/** Undefined when the command is for the task's ledger instead. */
export async function carryOut(services: Services, given: Given): Promise<string | undefined> {
  if (!Object.hasOwn(STANDALONE, given.name)) return undefined;
  const { choices = [] } = given.origin;
  if (choices.length > 1)
    return `This ticket could belong to ${listed(choices.map(code))}. Say that on one whose repository is known.`;
  return STANDALONE[given.name]?.(services, given);
}

const DONE = {
  paused: "Paused: running workers finish, and nothing new begins",
  killed: "Stopped: runs are cancelled, and nothing is dispatched or merged",
  on: "Resumed",
};

async function throwSwitch(
  services: Services,
  { origin, task, argument, by, comment }: Given,
  state: keyof typeof DONE,
): Promise<string> {
  const wholeRepo = /^repo(sitory)?\b/i.test(argument);
  if (!wholeRepo && /^(all|everything)\b/i.test(argument))
    return "Only the operator can do that for everything. `repo` covers this repository.";
  if (!wholeRepo && task?.state !== "open") return `${NO_TASK} Add \`repo\` to mean the whole repository.`;
  const scope = !wholeRepo && task ? { taskId: task.id } : { repoId: origin.repo_id };
  const refusal = await setSwitch(services, { scope, state, by, said: momentOf(comment) });
  if (refusal) return refusal;
  const undo = state === "on" ? "" : ` \`/legion resume${wholeRepo ? " repo" : ""}\` undoes it.`;
  return `${DONE[state]} for this ${wholeRepo ? "repository" : "task"}.${undo}`;
}

async function status({ db }: Services, { origin }: Given): Promise<string> {
  return workInFlight(await openTasks(db, { repo_id: origin.repo_id }), origin.service);
}

async function budgetNow(services: Services, { api }: Origin, task: Task) {
  const loaded = await services.defaultBranches.config(api, (await services.defaultBranches.read(api)).sha);
  return loaded.ok ? budgetOf(services, task, loaded.config) : undefined;
}

async function cost(services: Services, { origin, task, argument }: Given): Promise<string> {
  const { db, clock } = services;
  if (!task || /^repo/i.test(argument)) {
    const report = await costReport(db, {
      repoIds: [origin.repo_id],
      since: clock.now() - 30 * DAY,
      labelsFrom: origin.service,
    });
    return costComment({ title: "This repository's last 30 days", report, groupings: ["step", "model", "label"] });
  }
  const report = await costReport(db, { taskIds: (await wholeIssue(db, task)).all });
  const groupings = report.task.length > 1 ? (["task", "step", "model"] as const) : (["step", "model"] as const);
  return costComment({
    title: "This issue's cost",
    report,
    groupings: [...groupings],
    budget: await budgetNow(services, origin, task),
  });
}

async function budget(services: Services, { origin, task, argument, comment }: Given): Promise<string> {
  const { db, wake } = services;
  const amount = Number(
    /^\$?\s*(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?\s*(?:dollars|usd|\$)?[.!]?$/im
      .exec(argument)
      ?.slice(1)
      .join("")
      .replaceAll(",", ""),
  );
  if (!(amount > 0)) return "Give the issue's whole budget in dollars, as in `/legion budget 40`.";
  if (task?.state !== "open") return NO_TASK;
  const root = task.root_id ?? task.id;
  await db.transaction().execute(async (trx) => {
    if (!(await isLastWord(trx, `budget:${root}`, momentOf(comment)))) return;
    await trx.updateTable("tasks").set({ budget_usd: amount }).where("id", "=", root).execute();
  });
  await wake((await wholeIssue(db, task)).all);
  const now = await budgetNow(services, origin, task);
  if (!now) return "The budget is noted. The config must be mended before work goes on.";
  const capped = amount > now.ceiling ? ", which is the operator's cap" : "";
  return `The issue's budget is now ${dollars(now.limits.issue)}${capped}. It has spent ${dollars(now.spent.issue)}.`;
}
