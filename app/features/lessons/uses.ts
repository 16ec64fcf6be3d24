import { z } from "zod";
import type { AssignedCodebase } from "../../../action/protocol/codebase.ts";
import { DAY } from "../../clock.ts";
import type { Db } from "../../store/schema.ts";

/** Older votes lapse, so that a lesson which fell out of use gets another chance. */
const REMEMBERED_MS = 180 * DAY;
const MOST_LESSONS = 2000;
const LONGEST_PATH = 500;

const Vote = z.object({ lessons_given: z.array(z.string()), lessons_used: z.array(z.string()) });

/**
 * A task has one vote on each lesson that it was given: it helped if any of its runs says so. A result with no
 * `lessons_used` casts none, or an agent that never fills it in would wear every lesson out.
 */
export async function countLessons(
  db: Db,
  { repo_id, task_id, result, now }: { repo_id: number; task_id: number; result: unknown; now: number },
): Promise<void> {
  const vote = Vote.safeParse(result).data;
  if (!vote) return;
  for (const path of vote.lessons_given.filter((path) => path.length <= LONGEST_PATH && !path.includes("\0"))) {
    const used = Number(vote.lessons_used.includes(path));
    await db
      .insertInto("lesson_uses")
      .values({ repo_id, task_id, path, used, at: now })
      .onConflict((conflict) => {
        const earlier = conflict.columns(["task_id", "path"]);
        return used ? earlier.doUpdateSet({ used }) : earlier.doNothing();
      })
      .execute();
  }
}

export async function helpedIn(db: Db, repoId: number, now: number): Promise<AssignedCodebase["helped"]> {
  const rows = await db
    .selectFrom("lesson_uses")
    .select(({ fn }) => ["path", fn.countAll().as("given"), fn.sum("used").as("helped")])
    .where("repo_id", "=", repoId)
    .where("at", ">", Math.floor(now - REMEMBERED_MS))
    .groupBy("path")
    .orderBy("given", "desc")
    .limit(MOST_LESSONS)
    .execute();
  return Object.fromEntries(
    rows.map(({ path, given, helped }) => [path, { given: Number(given), used: Number(helped) }]),
  );
}
