import type { CompiledQuery, Generated, Kysely, KyselyPlugin } from "kysely";
import type { RunStatus } from "../engine/run.ts";
import type { Service } from "../trackers/tracker.ts";

// Times are milliseconds since the epoch. Columns that hold JSON are text, so that any SQL database will do.

export interface Tables extends LinearTables {
  migrations: { name: string };
  meta: { key: string; value: string };
  inbox: {
    id: string;
    signal: string;
    received_at: number;
    due_at: number | null;
    attempts: Generated<number>;
    /** Events on one topic are read in order. */
    topic: string | null;
    /** The replica that is reading it. */
    reader: string | null;
  };
  /** Recurring work that one replica does for all. */
  duties: { name: string; holder: string; held_until: number };
  repositories: {
    id: number;
    owner: string;
    name: string;
    installation_id: number;
    /** How far the sweep has read. */
    cursor: string | null;
    known_since: number;
    /** When the sweep first found the App no longer installed there. */
    missing_since: number | null;
    /** How its worker limit was last cut, and that limit as last used. */
    throttle: string | null;
    worker_limit: Generated<number>;
  };
  tasks: {
    id: Generated<number>;
    repo_id: number;
    service: Service;
    /** A GitHub issue's number, or a Linear ticket's id. */
    issue_ref: string;
    /** 1 for an issue's first task, 2 once it is started again. */
    attempt: number;
    state: "open" | "merged" | "finished" | "cancelled";
    parent_id: number | null;
    /** The top of its graph. */
    root_id: number | null;
    /** Higher goes first. */
    priority: Generated<number>;
    /** Set by `/legion budget`. */
    budget_usd: number | null;
    branch: string | null;
    pull_number: number | null;
    head_sha: string | null;
    queue_rank: number | null;
    /** 1 while it waits for other issues to close. */
    blocked: Generated<number>;
    view: string;
    /** From `view`, which is too large to look through. */
    search: string | null;
    wake_at: number | null;
    failures: Generated<number>;
    lease_until: number | null;
    fence: Generated<number>;
    /** How many former holders have come back since it was last searched for what they may have doubled. */
    doubts: Generated<number>;
    created_at: number;
    ended_at: number | null;
  };
  /** What an ended task came to. It outlasts retention. Null is for what was not recorded, or had expired. */
  outcomes: {
    task_id: number;
    repo_id: number;
    /** The task's, when this was written: a stopped task may go on and end again. */
    ended_at: number;
    /** Its own runs, without those of its children. */
    usd: number | null;
    runner_minutes: number | null;
    /** 1 for work on someone else's pull request, which was never Legion's to merge. */
    errand: Generated<number>;
    corrected: number | null;
    /** How often each gate that judged it sent it back. */
    catches: string | null;
    agents_ms: number | null;
    ci_ms: number | null;
    queue_ms: number | null;
    people_ms: number | null;
  };
  ledger: { id: Generated<number>; task_id: number; key: string; fact: string; at: number };
  outbox: { task_id: number; key: string; effect: string; at: number };
  journal: { id: Generated<number>; task_id: number; step: string; kind: string; reason: string; at: number };
  runs: {
    seq: Generated<number>;
    id: string;
    task_id: number;
    repo_id: number;
    job_id: string | null;
    step: string;
    status: RunStatus;
    /** What was asked. It never changes. */
    spec: string;
    agent: string | null;
    /** What the worker was handed, until the run ends. */
    assignment: string | null;
    /** The keys of the people's messages that reached it. */
    told: string | null;
    outcome: string | null;
    cost_usd: Generated<number>;
    input_tokens: Generated<number>;
    output_tokens: Generated<number>;
    created_at: number;
    started_at: number | null;
    ended_at: number | null;
  };
  /** A run's changed files, until they are committed. */
  changes: { run_id: string; task_id: number; files: string };
  /** Sessions, evidence and indexes, in base64. An index belongs to no task. */
  blobs: { key: string; kind: string; repo_id: number; task_id: number | null; base64: string; at: number };
  /** Each lesson that a task was given, and whether a worker said that it helped (1) or not (0). */
  lesson_uses: { repo_id: number; task_id: number; path: string; used: number; at: number };
  switches: { scope: string; state: "killed" | "paused"; set_by: string; at: number };
  spend: { run_id: string; task_id: number; repo_id: number; usd: number; minutes: number; at: number };
  jobs: {
    id: string;
    task_id: number;
    repo_id: number;
    state: "dispatching" | "dispatched" | "claimed" | "waiting" | "cancelling" | "ended";
    workflow_run_id: string | null;
    url: string | null;
    token_hash: string | null;
    /** Whose keys its runner has. */
    providers: string | null;
    /** 1 once an agent or the repository's code may have run in it. */
    tainted: Generated<number>;
    /** On the App's uptime clock: the last sign of life, and the end of its time. */
    heard_at: number;
    expires_at: number | null;
    /** Its runner minutes are counted up to here. Null before its claim. */
    billed_until: number | null;
    /** 1 once GitHub has said that the workflow run ended. */
    reported_over: Generated<number>;
    created_at: number;
    ended_at: number | null;
  };
}

export type Db = Kysely<Tables>;

const lockless = new WeakSet<object>();

/** For a write that depends on nothing that was read, or is settled by the lock on its one row. */
export const withoutWriterLock: KyselyPlugin = {
  transformQuery({ queryId, node }) {
    lockless.add(queryId);
    return node;
  },
  transformResult: async ({ result }) => result,
};

export function needsWriterLock({ query, queryId }: CompiledQuery): boolean {
  return query.kind !== "SelectQueryNode" && !lockless.has(queryId);
}

export interface LinearTables {
  /** One row, once Legion is installed as an agent. */
  linear_installation: {
    id: string;
    organization_id: string;
    /** Encrypted. Null once Linear has withdrawn them. */
    tokens: string | null;
    expires_at: number;
    /** Until then, one process has the right to spend the refresh token. */
    refreshing_until: number;
  };
  linear_sessions: {
    id: string;
    issue_id: string;
    /** The comment under which Linear files the session's messages. */
    comment_id: string | null;
    /** When a person who may direct Legion opened it or first wrote in it. */
    joined_at: number | null;
  };
  /** A start that waits to be told its repository. */
  linear_questions: { issue_id: string; start: string };
}
