import type { Db } from "../../store/schema.ts";

/** The ticket's session that a person who may direct Legion last joined. Nobody else's can draw the questions to it. */
export async function currentSession(db: Db, issueId: string): Promise<{ id: string; since: number } | undefined> {
  const joined = db.selectFrom("linear_sessions").where("issue_id", "=", issueId).where("joined_at", "is not", null);
  const row = await joined.select(["id", "joined_at"]).orderBy("joined_at", "desc").executeTakeFirst();
  return row && { id: row.id, since: row.joined_at ?? 0 };
}

export async function saveSession(db: Db, session: { id: string; issueId: string; commentId?: string }): Promise<void> {
  const comment_id = session.commentId ?? null;
  await db
    .insertInto("linear_sessions")
    .values({ id: session.id, issue_id: session.issueId, comment_id, joined_at: null })
    .onConflict((conflict) => (comment_id ? conflict.column("id").doUpdateSet({ comment_id }) : conflict.doNothing()))
    .execute();
}

export async function joinSession(db: Db, session: { id: string; issueId: string; at: number }): Promise<void> {
  const current = await currentSession(db, session.issueId);
  if (current && (current.id === session.id || current.since > session.at)) return;
  await db.updateTable("linear_sessions").set({ joined_at: session.at }).where("id", "=", session.id).execute();
}

export async function isSessionThread(db: Db, thread: { issueId: string; commentId: string }): Promise<boolean> {
  const sessions = db.selectFrom("linear_sessions").select("id").where("issue_id", "=", thread.issueId);
  return Boolean(await sessions.where("comment_id", "=", thread.commentId).executeTakeFirst());
}
