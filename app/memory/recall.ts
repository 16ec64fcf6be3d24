import type { AssignedCodebase } from "../../action/protocol/codebase.ts";
import type { Config } from "../config/schema.ts";
import type { StoredRun } from "../store/runs.ts";
import type { Db } from "../store/schema.ts";
import { loadTask } from "../store/tasks.ts";
import { type AttemptNote, notesFor } from "./earlier-attempts.ts";
import { helpedIn } from "./lesson-uses.ts";

export interface Memory {
  helped: AssignedCodebase["helped"];
  notes: AttemptNote[];
}

/** What the store holds from other tasks for this run. A judge gets none of it. */
export async function recall(db: Db, given: { run: StoredRun; config: Config; now: number }): Promise<Memory> {
  const { run, config, now } = given;
  if (run.request.readOnly || run.request.role === "prover") return { helped: {}, notes: [] };
  const task = await loadTask(db, run.taskId);
  return {
    helped: config.codebase.lessons ? await helpedIn(db, task.repo_id, now) : {},
    notes: await notesFor(db, task),
  };
}
