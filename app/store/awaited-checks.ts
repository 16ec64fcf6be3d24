import type { ExpressionBuilder } from "kysely";
import type { Tables } from "./schema.ts";

/** The tasks whose head this is, and any that was paused for its base: the commit may be the base's new tip. */
export function awaitsChecksOn(sha: string) {
  return ({ or, eb, exists, selectFrom }: ExpressionBuilder<Tables, "tasks">) =>
    or([
      eb("head_sha", "=", sha),
      exists(
        selectFrom("ledger")
          .select("ledger.id")
          .whereRef("ledger.task_id", "=", "tasks.id")
          .where("ledger.key", "like", "paused:%"),
      ),
    ]);
}
