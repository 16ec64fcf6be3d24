import { sql } from "kysely";
import { DAY } from "../../clock.ts";
import type { Db } from "../../store/schema.ts";
import { KIND } from "./results.ts";
import { hasFact, idsOf, type Repos, tasksIn } from "./tasks.ts";

export interface Day {
  /** Midnight, UTC. */
  start: number;
  usd: number;
  merged: number;
  stopped: number;
}

const dayOf = (column: string) => sql<number>`${sql.ref(column)} - ${sql.ref(column)} % ${sql.lit(DAY)}`.as("day");

/** The last `count` days, today last. Tasks count as on Results: a parent is not one more, and nor is a revert. */
export async function readDays(db: Db, repos: Repos, { now, count }: { now: number; count: number }): Promise<Day[]> {
  const first = now - (now % DAY) - (count - 1) * DAY;
  const ended = tasksIn(db, repos)
    .select([dayOf("ended_at"), db.fn.countAll().as("value")])
    .where("ended_at", ">=", first)
    .groupBy("day");
  const merged = await ended
    .where("state", "=", "merged")
    .where("pull_number", "is not", null)
    .where(({ not }) => not(hasFact("undoes")))
    .execute();
  const stopped = await ended.where("state", "=", "cancelled").where(KIND, "=", "stopped").execute();
  const days: Day[] = [];
  for (let start = first; start <= now; start += DAY) {
    const on = (rows: typeof merged) => Number(rows.find(({ day }) => Number(day) === start)?.value ?? 0);
    // Spend has a row for each run and minute. A sum for each day spares sorting them all.
    const spent = await db
      .selectFrom("spend")
      .select(db.fn.sum("usd").as("usd"))
      .where("repo_id", "in", idsOf(repos))
      .where("at", ">=", start)
      .where("at", "<", start + DAY)
      .executeTakeFirstOrThrow();
    days.push({ start, usd: Number(spent.usd ?? 0), merged: on(merged), stopped: on(stopped) });
  }
  return days;
}
