import type { Selectable } from "kysely";
import { commands, type Fact } from "../pipeline/ledger.ts";
import type { Waiting } from "../pipeline/snapshot.ts";
import type { GateRecord, Needs, Verdict } from "../pipeline/verdict.ts";
import type { Service, Stage } from "../trackers/tracker.ts";
import { loadLedger, record } from "./ledger.ts";
import type { Db, Tables } from "./schema.ts";

export type TaskState = Tables["tasks"]["state"];

export interface Standing {
  step: string;
  kind: Verdict["kind"];
  reason: string;
  remedy?: string;
  needs?: Needs;
  takesAnswer?: boolean;
}

export interface StepSummary {
  name: string;
  kind?: Verdict["kind"];
  reason?: string;
  record?: GateRecord;
}

/** What Legion last decided and showed. All of it can be worked out again. */
export interface TaskView {
  issue?: { key: string; title: string; url: string };
  standing?: Standing;
  steps?: StepSummary[];
  waiting?: Waiting;
  status?: { id: string; digest: string };
  stage?: Stage;
  linkedPull?: number;
}

export type Task = Omit<Selectable<Tables["tasks"]>, "view"> & { view: TaskView };

export interface IssueRef {
  service: Service;
  issue_ref: string;
  repo_id: number;
}

export function toTask(row: Selectable<Tables["tasks"]>): Task {
  return { ...row, view: JSON.parse(row.view) };
}

export async function loadTask(db: Db, id: number): Promise<Task> {
  return toTask(await db.selectFrom("tasks").selectAll().where("id", "=", id).executeTakeFirstOrThrow());
}

/** A Linear ticket's id is enough; a GitHub number needs its repository. */
export function tasksOfIssue(db: Db, issue: Omit<IssueRef, "repo_id"> & { repo_id?: number }) {
  const tasks = db.selectFrom("tasks").where("service", "=", issue.service).where("issue_ref", "=", issue.issue_ref);
  return issue.service === "github" ? tasks.where("repo_id", "=", issue.repo_id ?? -1) : tasks;
}

export async function latestTask(db: Db, issue: Parameters<typeof tasksOfIssue>[1]): Promise<Task | undefined> {
  const row = await tasksOfIssue(db, issue).selectAll().orderBy("id", "desc").executeTakeFirst();
  return row && toTask(row);
}

export async function taskOfPull(db: Db, repoId: number, number: number): Promise<Task | undefined> {
  const tasks = db.selectFrom("tasks").selectAll().where("repo_id", "=", repoId);
  const row = await tasks.where("pull_number", "=", number).executeTakeFirst();
  return row && toTask(row);
}

export async function triggerIsUsed(db: Db, issue: IssueRef, trigger: string): Promise<boolean> {
  const entries = db.selectFrom("ledger").select("id").where("key", "=", `start:${trigger}`);
  return Boolean(await entries.where("task_id", "in", tasksOfIssue(db, issue).select("id")).executeTakeFirst());
}

/** Gives the issue's open task, new if it has none. Each trigger counts once, even after its task has ended. */
export function startTask(
  db: Db,
  { issue, trigger, fact, now }: { issue: IssueRef; trigger: string; fact: Fact<"start">; now: number },
): Promise<number | undefined> {
  return db.transaction().execute(async (trx) => {
    if (await triggerIsUsed(trx, issue, trigger)) return undefined;
    const latest = await latestTask(trx, issue);
    if (latest?.state === "open" && commands(await loadLedger(trx, latest.id), "cancel").length > 0) {
      throw new Error("The issue's last task is still being cancelled.");
    }
    const fresh = { ...issue, attempt: (latest?.attempt ?? 0) + 1, view: "{}", wake_at: now, created_at: now };
    const { id } =
      latest?.state === "open"
        ? latest
        : await trx
            .insertInto("tasks")
            .values({ ...fresh, state: "open" })
            .returning("id")
            .executeTakeFirstOrThrow();
    await record(trx, { taskId: id, key: `start:${trigger}`, fact, now });
    return id;
  });
}
