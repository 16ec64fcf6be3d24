import { type CreateTableBuilder, type Kysely, sql } from "kysely";
import { searchText } from "./tasks.ts";

// A released migration never changes: a later release adds the next one.

export type Engine = "sqlite" | "postgres";
type Migration = (db: Kysely<unknown>, engine: Engine) => Promise<void>;

async function createSpine(db: Pick<Kysely<unknown>, "schema">, engine: Engine): Promise<void> {
  const keyed = (name: string, key: string, type: ColumnType = "text"): Table =>
    db.schema.createTable(name).addColumn(key, type, (column) => column.primaryKey());
  const numbered = (name: string, key = "id"): Table =>
    engine === "sqlite"
      ? db.schema.createTable(name).addColumn(key, "integer", (column) => column.primaryKey().autoIncrement())
      : db.schema
          .createTable(name)
          .addColumn(key, "bigint", (column) => column.primaryKey().generatedByDefaultAsIdentity());

  const tables = [
    withColumns(keyed("meta", "key"), { value: "text" }),
    withColumns(keyed("inbox", "id"), {
      signal: "text",
      received_at: "bigint",
      due_at: "bigint?",
      attempts: "bigint=0",
      topic: "text?",
      reader: "text?",
    }),
    withColumns(keyed("duties", "name"), { holder: "text", held_until: "bigint" }),
    withColumns(keyed("repositories", "id", "bigint"), {
      owner: "text",
      name: "text",
      installation_id: "bigint",
      cursor: "text?",
      known_since: "bigint",
      missing_since: "bigint?",
      throttle: "text?",
      worker_limit: "bigint=0",
    }),
    withColumns(numbered("tasks"), {
      repo_id: "bigint",
      service: "text",
      issue_ref: "text",
      attempt: "bigint",
      state: "text",
      parent_id: "bigint?",
      root_id: "bigint?",
      priority: "bigint=0",
      budget_usd: "double precision?",
      branch: "text?",
      pull_number: "bigint?",
      head_sha: "text?",
      queue_rank: "bigint?",
      blocked: "bigint=0",
      view: "text",
      wake_at: "bigint?",
      failures: "bigint=0",
      lease_until: "bigint?",
      fence: "bigint=0",
      doubts: "bigint=0",
      created_at: "bigint",
      ended_at: "bigint?",
    }).addUniqueConstraint("tasks_issue", ["service", "issue_ref", "repo_id", "attempt"]),
    withColumns(numbered("ledger"), { task_id: "bigint", key: "text", fact: "text", at: "bigint" }).addUniqueConstraint(
      "ledger_key",
      ["task_id", "key"],
    ),
    withColumns(db.schema.createTable("outbox"), {
      task_id: "bigint",
      key: "text",
      effect: "text",
      at: "bigint",
    }).addPrimaryKeyConstraint("outbox_key", ["task_id", "key"]),
    withColumns(numbered("journal"), { task_id: "bigint", step: "text", kind: "text", reason: "text", at: "bigint" }),
    withColumns(numbered("runs", "seq"), {
      id: "text",
      task_id: "bigint",
      repo_id: "bigint",
      job_id: "text?",
      step: "text",
      status: "text",
      spec: "text",
      agent: "text?",
      assignment: "text?",
      told: "text?",
      outcome: "text?",
      cost_usd: "double precision=0",
      input_tokens: "bigint=0",
      output_tokens: "bigint=0",
      created_at: "bigint",
      started_at: "bigint?",
      ended_at: "bigint?",
    }).addUniqueConstraint("runs_id", ["id"]),
    withColumns(keyed("changes", "run_id"), { task_id: "bigint", files: "text" }),
    withColumns(keyed("blobs", "key"), {
      kind: "text",
      repo_id: "bigint",
      task_id: "bigint?",
      base64: "text",
      at: "bigint",
    }),
    withColumns(keyed("switches", "scope"), { state: "text", set_by: "text", at: "bigint" }),
    withColumns(db.schema.createTable("spend"), {
      run_id: "text",
      task_id: "bigint",
      repo_id: "bigint",
      usd: "double precision",
      minutes: "double precision",
      at: "bigint",
    }).addPrimaryKeyConstraint("spend_minute", ["run_id", "at"]),
    withColumns(keyed("jobs", "id"), {
      task_id: "bigint",
      repo_id: "bigint",
      state: "text",
      workflow_run_id: "text?",
      url: "text?",
      token_hash: "text?",
      providers: "text?",
      tainted: "bigint=0",
      heard_at: "bigint",
      expires_at: "bigint?",
      billed_until: "bigint?",
      reported_over: "bigint=0",
      created_at: "bigint",
      ended_at: "bigint?",
    }),
  ];
  for (const table of tables) await table.execute();

  const indexes: [table: string, columns: string[]][] = [
    ["tasks", ["repo_id", "pull_number"]],
    ["tasks", ["head_sha"]],
    ["tasks", ["parent_id"]],
    ["tasks", ["root_id"]],
    ["spend", ["repo_id", "at"]],
    ["spend", ["task_id"]],
    ["tasks", ["blocked"]],
    ["tasks", ["repo_id", "queue_rank"]],
    ["journal", ["task_id"]],
    ["runs", ["task_id"]],
    ["runs", ["repo_id", "status"]],
    ["runs", ["job_id"]],
    ["jobs", ["task_id"]],
    ["jobs", ["repo_id", "state"]],
    ["jobs", ["token_hash"]],
  ];
  for (const [table, columns] of indexes) {
    await db.schema
      .createIndex(`${table}_by_${columns.join("_")}`)
      .on(table)
      .columns(columns)
      .execute();
  }
  for (const [table, column] of [
    ["inbox", "due_at"],
    ["tasks", "wake_at"],
    ["tasks", "lease_until"],
  ] as const) {
    const index = db.schema.createIndex(`${table}_by_${column}`).on(table).column(column);
    await index.where(sql.ref(column), "is not", null).execute();
  }
  const beingRead = db.schema.createIndex("inbox_by_topic").on("inbox").column("topic");
  await beingRead.where(sql.ref("reader"), "is not", null).execute();
}

export const MIGRATIONS: Record<string, Migration> = {
  "001-spine": createSpine,
  "002-linear": createLinearTables,
  "003-lesson-uses": createLessonUses,
  "004-outcomes": createOutcomes,
};

async function createOutcomes(db: Kysely<unknown>): Promise<void> {
  const table = db.schema.createTable("outcomes").addColumn("task_id", "bigint", (column) => column.primaryKey());
  await withColumns(table, {
    ...{ repo_id: "bigint", ended_at: "bigint", usd: "double precision?", runner_minutes: "double precision?" },
    ...{ errand: "bigint=0", corrected: "bigint?", catches: "text?" },
    ...{ agents_ms: "bigint?", ci_ms: "bigint?", queue_ms: "bigint?", people_ms: "bigint?" },
  }).execute();

  await db.schema.alterTable("tasks").addColumn("search", "text").execute();
  for (let after = 0; ; ) {
    const batch = sql<{
      id: number;
      view: string;
    }>`select id, view from tasks where id > ${after} order by id limit 500`;
    const { rows } = await batch.execute(db);
    if (rows.length === 0) break;
    for (const { id, view } of rows) {
      await sql`update tasks set search = ${searchText(JSON.parse(view))} where id = ${id}`.execute(db);
      after = id;
    }
  }
  // The dashboard's counts, lists and sums are answered from these alone. The last two replace shorter ones.
  const indexes: [name: string, table: string, columns: string[]][] = [
    ["tasks_by_ending", "tasks", ["repo_id", "state", "ended_at", "created_at", "pull_number"]],
    ["tasks_by_search", "tasks", ["repo_id", "state", "ended_at", "search"]],
    ["spend_by_repo_id_at", "spend", ["repo_id", "at", "usd", "minutes"]],
    ["spend_by_task_id", "spend", ["task_id", "usd"]],
  ];
  for (const [name, table, columns] of indexes) {
    await db.schema.dropIndex(name).ifExists().execute();
    await db.schema.createIndex(name).on(table).columns(columns).execute();
  }
}

async function createLessonUses(db: Pick<Kysely<unknown>, "schema">): Promise<void> {
  await withColumns(db.schema.createTable("lesson_uses"), {
    repo_id: "bigint",
    task_id: "bigint",
    path: "text",
    used: "bigint",
    at: "bigint",
  })
    .addPrimaryKeyConstraint("lesson_uses_key", ["task_id", "path"])
    .execute();
  await db.schema.createIndex("lesson_uses_by_repo_id_at").on("lesson_uses").columns(["repo_id", "at"]).execute();
}

export async function createLinearTables(db: Pick<Kysely<unknown>, "schema">): Promise<void> {
  const keyed = (name: string, key: string) =>
    db.schema.createTable(name).addColumn(key, "text", (column) => column.primaryKey());
  await withColumns(keyed("linear_installation", "id"), {
    organization_id: "text",
    tokens: "text?",
    expires_at: "bigint",
    refreshing_until: "bigint",
  }).execute();
  await withColumns(keyed("linear_sessions", "id"), {
    issue_id: "text",
    comment_id: "text?",
    joined_at: "bigint?",
  }).execute();
  await withColumns(keyed("linear_questions", "issue_id"), { start: "text" }).execute();
  await db.schema.createIndex("linear_sessions_by_issue_id").on("linear_sessions").column("issue_id").execute();
}

export type Table = CreateTableBuilder<string, string>;

export type ColumnType = "text" | "bigint" | "double precision";

/** `type` must be given, `type?` may be null, and `type=0` starts at zero. */
export function withColumns(table: Table, columns: Record<string, `${ColumnType}${"" | "?" | "=0"}`>): Table {
  return Object.entries(columns).reduce((built, [name, spec]) => {
    const type = spec.replace(/\?|=0/, "") as ColumnType;
    return built.addColumn(name, type, (column) => {
      if (spec.endsWith("?")) return column;
      return spec.endsWith("=0") ? column.notNull().defaultTo(0) : column.notNull();
    });
  }, table);
}
