import type { Config } from "../../../engine/config.ts";
import { type Entry, type Fact, recorded } from "../../../engine/ledger.ts";
import type { TrackerService } from "../../../runtime/feature.ts";
import type { Services } from "../../../runtime/services.ts";
import { filedApart, trackerService } from "../../../runtime/trackers.ts";
import { record } from "../../../store/ledger.ts";
import { latestTask, startTask, type Task } from "../../../store/tasks.ts";
import { CONVERSATION, type Place, type Remark, remarkKey } from "./types.ts";

// Every run belongs to a task. Words that find no open one get a task of their own, filed apart from the issue's, so
// that it can be seen only in its answer: it has no status comment, moves no ticket, and stands in no start's way.

const TRIGGER = "remark";

/** Such a task has no steps. */
export function configForAnswers(config: Config, ledger: Entry[]): Config | undefined {
  return recorded(ledger, `start:${TRIGGER}`) ? { ...config, pipeline: [] } : undefined;
}

export function placeOf(ref: string): Place {
  const [service = "", kind, id = ""] = ref.split(" ");
  return { service, ref: id, onPull: kind === "pull" };
}

export async function askApart({ db, clock, wake }: Services, repo_id: number, remarks: Remark[]): Promise<void> {
  const [first] = remarks;
  if (!first) return;
  const { service, onPull, ref } = first.place;
  const issue_ref = [service, onPull ? "pull" : "issue", ref, first.id].join(" ");
  const issue = { service: CONVERSATION, repo_id, issue_ref };
  const start: Fact<"start"> = { kind: "start", trigger: "command", by: first.by };
  await startTask(db, { issue, trigger: TRIGGER, fact: start, now: clock.now() });
  const task = await latestTask(db, issue);
  if (task?.state !== "open") return;
  await db.transaction().execute(async (trx) => {
    for (const remark of remarks) {
      const fact = { ...remark, kind: "remark" } as const;
      await record(trx, { taskId: task.id, key: remarkKey(remark), fact, now: clock.now() });
    }
  });
  await wake([task.id]);
}

export const apartTracker: TrackerService = {
  // Nobody writes to such a task: its remarks come from the real tracker, which has checked their authors.
  identify: async () => undefined,
  notAllowed: "",
  open(services, api, name) {
    const { service, ref } = placeOf(name);
    return filedApart(trackerService(services, service).open(services, api, ref));
  },
};

/** The task as one on the issue or pull request that it answers in, for reading what was said there. */
export function onRealIssue(task: Task): Task {
  if (task.service !== CONVERSATION) return task;
  const { service, ref, onPull } = placeOf(task.issue_ref);
  return { ...task, service, issue_ref: ref, pull_number: onPull ? Number(ref) : null };
}
