import { DAY, HOUR, MINUTE } from "../clock.ts";
import { limitsOf } from "../engine/budget.ts";
import type { Config } from "../engine/config.ts";
import type { Budget } from "../engine/snapshot.ts";
import { repositoryOf, updateRepository } from "../store/repositories.ts";
import type { Db } from "../store/schema.ts";
import {
  costOfRun,
  raisedBudget,
  type Spent,
  spentByTasksAhead,
  spentOn,
  spentSince,
  wholeIssue,
} from "../store/spend.ts";
import { lastMerged, type Task } from "../store/tasks.ts";
import type { Services } from "./services.ts";

const RECENT_TASKS = 20;

export async function budgetOf({ db, clock, settings }: Services, task: Task, config: Config): Promise<Budget> {
  const inDollars = ({ usd, minutes }: Spent) => usd + minutes * config.limits.dollars_per_runner_minute;
  const times = [HOUR, DAY, 30 * DAY].map((ms) => clock.now() - ms);
  const [hour = 0, day = 0, month = 0] = (await spentSince(db, task.repo_id, times)).map(inDollars);
  const { roots, all } = await wholeIssue(db, task);

  const caps = settings.caps?.dollars ?? {};
  return {
    limits: limitsOf(config, {
      caps,
      raisedTo: await raisedBudget(db, roots),
    }),
    ceiling: caps.issue ?? Number.MAX_VALUE,
    spent: { issue: inDollars(await spentOn(db, all)), hour, day, month },
  };
}

/** The runs of a model in the default pipeline, for as long as no task has merged to show what one costs. */
const RUNS_IN_A_TASK = 8;
/** For runner minutes, and work that goes back. */
const MARGIN = 1.2;

/** The budget with the estimates that a decision goes by. */
export async function budgetWithEstimates(services: Services, task: Task, config: Config): Promise<Budget> {
  const { db } = services;
  const budget = { ...(await budgetOf(services, task, config)), typical: await typicalCost(db, task.repo_id) };
  if (task.head_sha !== null || budget.spent.month === 0) return budget;
  const whole = MARGIN * (budget.typical ?? RUNS_IN_A_TASK * ((await costOfRun(db, task.repo_id)) ?? 0));
  if (whole === 0) return budget;
  const rest = (spent: number) => Math.max(whole - spent, whole / RUNS_IN_A_TASK);
  const ahead = (await spentByTasksAhead(db, task)).reduce((sum, spent) => sum + rest(spent), 0);
  return { ...budget, needs: { own: rest((await spentOn(db, [task.id])).usd), ahead } };
}

async function typicalCost(db: Db, repoId: number): Promise<number | undefined> {
  const ids = (await lastMerged(db, repoId, RECENT_TASKS)).map(({ id }) => id);
  return ids.length > 0 ? (await spentOn(db, ids)).usd / ids.length : undefined;
}

async function throttleOf(db: Db, task: Task): Promise<Throttle | undefined> {
  return JSON.parse((await repositoryOf(db, task)).throttle ?? "null") ?? undefined;
}

/** How many jobs the repository may have just now. */
export async function workerLimit({ db, clock, settings }: Services, task: Task, config: Config): Promise<number> {
  return allowedWorkers(mostWorkers(settings, config), await throttleOf(db, task), clock.now());
}

function mostWorkers({ caps }: Services["settings"], { limits }: Config): number {
  return Math.min(limits.workers, caps?.workers ?? limits.workers);
}

export async function slowDown({ db, clock, settings }: Services, given: { task: Task; config: Config; by: Pressure }) {
  const { task, config, by } = given;
  await db.transaction().execute(async (trx) => {
    const throttle = halved(await throttleOf(trx, task), { most: mostWorkers(settings, config), now: clock.now(), by });
    await updateRepository(trx, task.repo_id, { throttle: JSON.stringify(throttle) });
  });
}

/** The worker limit as it was last cut. */
export interface Throttle {
  workers: number;
  at: number;
}

const RECOVERS_ONE_IN_MS = 5 * MINUTE;

/** Many workers meet the same limit at once, and together that is one reason to slow down. */
const QUIET_MS = { provider: MINUTE, spending: 4 * MINUTE };

export type Pressure = keyof typeof QUIET_MS;

function allowedWorkers(most: number, throttle: Throttle | undefined, now: number): number {
  return throttle ? Math.min(most, throttle.workers + Math.floor((now - throttle.at) / RECOVERS_ONE_IN_MS)) : most;
}

export function halved(throttle: Throttle | undefined, given: { most: number; now: number; by: Pressure }): Throttle {
  const { most, now, by } = given;
  if (throttle && now - throttle.at < QUIET_MS[by]) return throttle;
  return { workers: Math.max(1, Math.floor(allowedWorkers(most, throttle, now) / 2)), at: now };
}
