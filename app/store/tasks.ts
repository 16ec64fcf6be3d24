import type { Selectable } from "kysely";
import { commands, entries, type Fact } from "../engine/ledger.ts";
import type { Grant } from "../engine/parent.ts";
import type { Waiting } from "../engine/snapshot.ts";
import type { Needs, StepSummary, Verdict } from "../engine/verdict.ts";
import type { Issue, Service, TicketStatus } from "../trackers/tracker.ts";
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
  picture?: string;
  heldBy?: string;
  elsewhere?: boolean;
}

/** What a task's time goes on. `queue` is any other wait: for a worker, for its turn to merge, or for other issues. */
export const PHASES = ["agents", "ci", "queue", "people"] as const;
export type Phase = (typeof PHASES)[number];

/** What Legion last decided and showed. All of it but the times can be worked out again. */
export interface TaskView {
  issue?: { key: string; title: string; url: string };
  standing?: Standing;
  /** When it came to rest where it stands. A pause does not count. */
  since?: { key: string; at: number };
  /** The standing that a pause or a kill interrupted. */
  beforeHold?: Standing;
  /** Its visits keep failing, so `standing` is out of date. */
  stuck?: Standing & { at: number };
  /** The milliseconds of each phase up to `since`. Absent if the task began before these were kept. */
  time?: { phase: Phase; since: number; spent: Partial<Record<Phase, number>> };
  steps?: StepSummary[];
  waiting?: Waiting;
  status?: { id: string; digest: string };
  /** The task has ended, and a rate limit has kept its status and labels from saying so. */
  endUnshown?: boolean;
  /** Of a GitHub issue, as it was last read. */
  gist?: string;
  stage?: TicketStatus;
  /** A Linear ticket as it was last read, to go on from while Linear is down. */
  lastSeen?: Issue;
  /** Linear has missed something, so the task is visited once it answers again. */
  behind?: boolean;
  /** Digests of what an agent session was last shown, and how many activities it has had. */
  session?: { id: string; outline?: string; standing?: string; count: number; saidAt: number };
  /** The issue's own labels, which are its type in the cost reports. */
  labels?: string[];
  /** The branch that it lands on, unless that is the default one. Once there is a run, it is settled. */
  base?: string;
  pull?: { number: number; url: string };
  /** The label of the runner that its last job was sent to. */
  runner?: string;
}

export type Task = Omit<Selectable<Tables["tasks"]>, "view"> & { view: TaskView };

export interface IssueRef {
  service: Service;
  issue_ref: string;
  repo_id: number;
}

/** The verdict that people are shown, wherever they look. */
export const verdictShown = (view: TaskView): Standing | undefined => view.stuck ?? view.standing;

/** What a search finds the task by. */
export function searchText({ issue, pull }: TaskView): string {
  return [issue?.key, pull && `#${pull.number}`, issue?.title]
    .filter(Boolean)
    .join(" ")
    .replaceAll("\0", "")
    .toLowerCase();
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
  const row = await tasks.where("pull_number", "=", number).orderBy("id", "desc").executeTakeFirst();
  return row && toTask(row);
}

export async function triggerIsUsed(db: Db, issue: IssueRef, trigger: string): Promise<boolean> {
  const entries = db.selectFrom("ledger").select("id").where("key", "=", `start:${trigger}`);
  return Boolean(await entries.where("task_id", "in", tasksOfIssue(db, issue).select("id")).executeTakeFirst());
}

interface Start {
  issue: IssueRef;
  trigger: string;
  fact: Fact<"start">;
  /** More that the task knows from its first visit, by key. */
  facts?: Record<string, Fact>;
  /** For a child. One that is started again keeps its last task's. */
  lineage?: Pick<Task, "parent_id" | "root_id" | "priority"> & { grant?: Grant };
  /** For work on a pull request that someone else opened. */
  adopts?: Pick<Task, "pull_number" | "branch">;
  now: number;
}

/** Gives the issue's open task, new if it has none. Each trigger counts once, even after its task has ended. */
export function startTask(db: Db, given: Start): Promise<number | undefined> {
  const { issue, trigger, fact, facts = {}, lineage, adopts, now } = given;
  return db.transaction().execute(async (trx) => {
    if (await triggerIsUsed(trx, issue, trigger)) return undefined;
    const latest = await latestTask(trx, issue);
    const history = latest ? await loadLedger(trx, latest.id) : [];
    if (latest?.state === "open" && commands(history, "cancel").length > 0) {
      throw new Error("The issue's last task is still being cancelled.");
    }
    const { parent_id = null, root_id = null, priority = 0 } = lineage ?? latest ?? {};
    const fresh = {
      ...issue,
      ...adopts,
      attempt: (latest?.attempt ?? 0) + 1,
      view: "{}",
      created_at: now,
      state: "open" as const,
    };
    const { id } =
      latest?.state === "open"
        ? latest
        : await trx.insertInto("tasks").values(fresh).returning("id").executeTakeFirstOrThrow();
    await trx.updateTable("tasks").set({ parent_id, root_id, priority, wake_at: now }).where("id", "=", id).execute();
    await record(trx, { taskId: id, key: `start:${trigger}`, fact, now });
    for (const [key, more] of Object.entries(facts)) await record(trx, { taskId: id, key, fact: more, now });
    const grant = lineage?.grant ?? entries(history, "mandate")[0];
    if (grant) await record(trx, { taskId: id, key: "mandate", fact: { ...grant, kind: "mandate" }, now });
    return id;
  });
}

export async function wakeTasks(db: Db, ids: number[], now: number): Promise<void> {
  if (ids.length > 0) await db.updateTable("tasks").set({ wake_at: now }).where("id", "in", ids).execute();
}

/** Oldest first. */
export async function openTasks(db: Db, where: Partial<Omit<Task, "view">> = {}): Promise<Task[]> {
  const tasks = db.selectFrom("tasks").where((row) => row.and({ ...where, state: "open" }));
  return (await tasks.selectAll().orderBy("id").execute()).map(toTask);
}

/** Oldest first. */
export async function taskIds(db: Db, where: Partial<Omit<Task, "view">>): Promise<number[]> {
  const tasks = db.selectFrom("tasks").where((row) => row.and(where));
  return (await tasks.select("id").orderBy("id").execute()).map(({ id }) => id);
}

/** The issue's tasks before this one, newest first. */
export async function earlierTasks(db: Db, task: Task, most: number): Promise<Task[]> {
  const earlier = tasksOfIssue(db, task).where("repo_id", "=", task.repo_id).where("id", "<", task.id);
  return (await earlier.selectAll().orderBy("id", "desc").limit(most).execute()).map(toTask);
}

/** The last tasks whose own pull requests were merged. */
export function lastMerged(db: Db, repoId: number, most: number) {
  const merged = db.selectFrom("tasks").where("repo_id", "=", repoId).where("state", "=", "merged");
  const own = merged.where("pull_number", "is not", null).select(["id", "created_at", "ended_at"]);
  return own.orderBy("id", "desc").limit(most).execute();
}

/** More may have been reported meanwhile, so it subtracts. */
export async function settleLateWrites(db: Db, { id, doubts }: Task): Promise<void> {
  const task = db.updateTable("tasks").where("id", "=", id);
  await task.set((row) => ({ doubts: row("doubts", "-", doubts) })).execute();
}
