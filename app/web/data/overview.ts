import { loadStates } from "../../features/landing/queue-state.ts";
import type { Train } from "../../features/landing/types.ts";
import type { Db } from "../../store/schema.ts";
import { readCosts } from "./costs.ts";
import { readDays } from "./days.ts";
import { findTasks } from "./search.ts";
import { idsOf, type Repos, readTasks, type ShownTask } from "./tasks.ts";

const RECENT_TASKS = 10;
const DAYS = 14;

export type Overview = Awaited<ReturnType<typeof readOverview>>;

export async function readOverview(db: Db, repos: Repos, now: number) {
  const open = await readTasks(db, repos, (tasks) => tasks.where("state", "=", "open"));
  open.sort((one, other) => one.id - other.id);
  return {
    open,
    costs: await readCosts(db, open),
    atWork: await stepsAtWork(db, repos),
    queues: await readQueues(db, open),
    ended: await findTasks(db, repos, { words: "", state: "ended", page: 1, size: RECENT_TASKS }),
    days: await readDays(db, repos, { now, count: DAYS }),
  };
}

/** The steps that have a worker, with their tasks. */
function stepsAtWork(db: Db, repos: Repos) {
  const runs = db.selectFrom("runs").select(["task_id", "step"]).distinct().where("repo_id", "in", idsOf(repos));
  return runs.where("status", "in", ["dispatched", "running"]).execute();
}

/** One base's queue, front first. */
export interface MergeQueue {
  /** `pull` is absent while it is being formed. */
  train: { pull?: { number: number; url: string }; cars: ShownTask[] } | undefined;
  behind: ShownTask[];
  front: ShownTask;
}

export async function readQueues(db: Db, tasks: ShownTask[]): Promise<MergeQueue[]> {
  const queued = tasks.filter(({ queue_rank }) => queue_rank !== null);
  queued.sort((one, other) => (one.queue_rank ?? 0) - (other.queue_rank ?? 0));
  const queues: MergeQueue[] = [];
  for (const front of queued) {
    const isMember = (task: ShownTask) => task.repo_id === front.repo_id && task.view.base === front.view.base;
    if (queues.some((queue) => isMember(queue.front))) continue;
    const members = queued.filter(isMember);
    const trains = (await loadStates(db, front.repo_id)).flatMap(({ train }): Train[] => (train ? [train] : []));
    const train = trains.find(({ cars }) => cars.some(({ task }) => task === front.id));
    const cars = members.filter(({ id }) => train?.cars.some(({ task }) => task === id));
    queues.push({
      front,
      train: train && { pull: "pull" in train ? train.pull : undefined, cars },
      behind: members.filter((task) => !cars.includes(task)),
    });
  }
  return queues;
}
