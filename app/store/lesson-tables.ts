import type { Kysely } from "kysely";
import { withColumns } from "./migrations.ts";

export async function createLessonUses(db: Pick<Kysely<unknown>, "schema">): Promise<void> {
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
