import type { Kysely } from "kysely";
import { withColumns } from "./migrations.ts";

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
