import { SECOND } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { cast } from "../../engine/casting.ts";
import type { Effect } from "../../engine/effects.ts";
import { textRevision, unansweredReturns } from "../../engine/inputs.ts";
import { entries } from "../../engine/ledger.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { pass, type Verdict } from "../../engine/verdict.ts";
import { CHANGE } from "../../engine/walk.ts";
import type { Feature } from "../../runtime/feature.ts";
import { recordFact, updateTask, type Visit, type World } from "../../runtime/visit/context.ts";
import { observeBranch } from "../../runtime/visit/observe.ts";
import { taskOfPull } from "../../store/tasks.ts";
import { isFor, straysIn } from "./strays.ts";

// A backup knows nothing of what Legion did after it was taken. A task takes up the pull request that it finds of its
// own, and does not write the change again. No verdict or approval is taken from GitHub: every gate judges it anew.

declare module "../../engine/ledger.ts" {
  interface Facts {
    recovered: { pull: number };
    /** The request and requirements that the recovered change is taken to answer. */
    recoveredFor: { inputs: string };
  }
}

async function takeUpPull(visit: Visit, world: World): Promise<World> {
  const { api, db, task } = visit;
  const strays = await straysIn(visit, api);
  if (task.pull_number) return world;
  const stray = strays.find((one) => isFor(one, { ...world.issue, service: task.service }));
  if (!stray || (await taskOfPull(db, api.id, stray.number))) return world;
  // One that ended before the task began was an earlier task's. An open one on its own branch, it finds by itself.
  // A sub-issue has had no task but its parent's, which is now being started a second time.
  const began = task.parent_id && task.attempt === 1 ? 0 : task.created_at - SECOND;
  if (stray.isOpen ? stray.branch === task.branch : stray.createdAt < began) return world;
  await recordFact(visit, "recovered", { kind: "recovered", pull: stray.number });
  await updateTask(visit, { pull_number: stray.number, branch: stray.branch });
  return { ...world, ...(await observeBranch(visit)) };
}

function keepTheWork(context: StepContext): Verdict | undefined {
  const { ledger, step, stages, name, pull } = context;
  const since = ledger.findIndex(({ kind }) => kind === "recovered");
  if (since < 0 || !pull) return undefined;
  const isSpared = step.provides === "plan" && stages.some((stage) => stage.name === name && !stage.required);
  if (isSpared && !entries(ledger, "return").some(({ to }) => to === name))
    return { kind: "skip", reason: "The change is written already." };
  if (step.provides !== "change" || unansweredReturns(context).unanswered.length > 0) return undefined;

  const inputs = digest(textRevision(ledger), context.requirements?.revision);
  const isReworked = entries(ledger.slice(since), "commit").some(({ run }) =>
    context.runs.some(({ id, step: by }) => id === run && by === name),
  );
  if (isReworked || (entries(ledger, "recoveredFor")[0]?.inputs ?? inputs) !== inputs) return undefined;
  const noting: Effect = { kind: "record", key: "recovered-for", fact: { kind: "recoveredFor", inputs } };
  return (
    untilDone(context, "Taking up its pull request.", [...authorship(context), noting]) ??
    pass(`The change is in [#${pull.number}](${pull.url}), which Legion found after its records were lost.`, CHANGE)
  );
}

/** A reviewer must be of another family than the author, who is taken to be whoever would write the change now. */
function authorship(context: StepContext): Effect[] {
  const { config, runs } = context;
  // With no agents configured the runner's keys decide, which only a run shows.
  const roles = Object.keys(config.agents).length > 0 ? ["implementer"] : ["implementer", "architect"];
  const cameFirst = runs.find(({ request, agent }) => agent && roles.includes(request.role));
  const { family } = cameFirst?.agent ?? cast(config, undefined, { role: "implementer" }) ?? {};
  const { head: sha } = pullOf(context);
  return [{ kind: "record", key: "recovered-author", fact: { kind: "commit", sha, parent: "", made: "work", family } }];
}

export const restore: Feature = { name: "restore", onWorld: takeUpPull, before: keepTheWork };
