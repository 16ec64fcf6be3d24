import { Work } from "../../action/protocol/results.ts";
import { loadJournal } from "./ledger.ts";
import { repositoryOf } from "./repositories.ts";
import { loadRuns } from "./runs.ts";
import type { Db } from "./schema.ts";
import { type Task, toTask, verdictShown } from "./tasks.ts";

/** A task as the command line shows it. */
export interface TaskOverview {
  id: number;
  /** The `id` of the task whose graph this one is part of. */
  parent?: number;
  repo: string;
  /** `#12` or `ENG-123`. */
  key: string;
  title: string;
  state: "open" | "merged" | "finished" | "cancelled";
  /** Where the task stands, once Legion has looked at it. */
  standing?: {
    step: string;
    kind: "pass" | "skip" | "wait" | "run" | "redo" | "escalate";
    reason: string;
    remedy?: string;
    /** Set when only a person can move it on. An approval is asked for on the issue or on the pull request. */
    needs?: "issue-approval" | "pull-approval" | "person";
  };
  pull?: number;
  runs: {
    step: string;
    role: string;
    agent: string;
    outcome: "queued" | "dispatched" | "running" | "succeeded" | "failed" | "escalated" | "cancelled";
    summary?: string;
    costUsd: number;
    estimated?: string[];
  }[];
  /** Each change of standing, oldest first. `reason` is Markdown. */
  journal: { id: number; at: number; step: string; kind: string; reason: string }[];
}

export async function listTasks(db: Db): Promise<TaskOverview[]> {
  const rows = await db.selectFrom("tasks").selectAll().orderBy("id").execute();
  return Promise.all(rows.map((row) => overviewOf(db, toTask(row))));
}

async function overviewOf(db: Db, task: Task): Promise<TaskOverview> {
  const { owner, name } = await repositoryOf(db, task);

  return {
    id: task.id,
    parent: task.parent_id ?? undefined,
    repo: `${owner}/${name}`,
    key: task.view.issue?.key ?? (task.service === "github" ? `#${task.issue_ref}` : ""),
    title: task.view.issue?.title ?? "",
    state: task.state,
    standing: verdictShown(task.view),
    pull: task.pull_number ?? undefined,
    runs: (await loadRuns(db, task.id)).map((run) => ({
      step: run.step,
      role: run.request.role,
      agent: run.agent?.name ?? "",
      outcome: run.status,
      summary: Work.safeParse(run.result).data?.summary ?? run.failure?.message ?? run.escalation?.blocker,
      costUsd: run.costUsd,
      estimated: run.estimated,
    })),
    journal: await loadJournal(db, task.id),
  };
}
