import { DAY } from "../../clock.ts";
import { NO_TASK } from "../../runtime/commands/usage.ts";
import type { Feature, Given } from "../../runtime/feature.ts";
import { budgetOf } from "../../runtime/governor.ts";
import type { Origin } from "../../runtime/inbox/signal.ts";
import type { Services } from "../../runtime/services.ts";
import { costReport } from "../../store/costs.ts";
import { wholeIssue } from "../../store/spend.ts";
import { isLastWord, momentOf } from "../../store/switches.ts";
import type { Task } from "../../store/tasks.ts";
import { costComment } from "../../text/cost-tables.ts";
import { dollars } from "../../text/words.ts";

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

export const spending: Feature = {
  name: "spending",
  commands: [
    { name: "budget", needs: ["dollars"], help: "Sets the issue's whole budget.", needsRepository: true, run: budget },
    {
      name: "cost",
      options: ["repo"],
      help: "Shows what was spent, by step and model.",
      needsRepository: true,
      run: cost,
    },
  ],
};
