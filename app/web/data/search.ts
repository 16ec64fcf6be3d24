import { sql } from "kysely";
import type { Db } from "../../store/schema.ts";
import { readCosts } from "./costs.ts";
import { ENDED, type Repos, readByIds, tasksIn } from "./tasks.ts";

export const STATES = {
  all: ["open", ...ENDED],
  open: ["open"],
  ended: ENDED,
  merged: ["merged"],
  stopped: ["cancelled"],
} as const;

export const LONGEST_SEARCH = 200;

export interface Search {
  words: string;
  state: keyof typeof STATES;
  page: number;
  size: number;
}

export type Found = Awaited<ReturnType<typeof findTasks>>;

/** Those whose key, pull request or title holds every word. Open ones come first, and then the last to end. */
export async function findTasks(db: Db, repos: Repos, search: Search) {
  const { words, state, size } = search;
  let found = tasksIn(db, repos).where("state", "in", STATES[state]);
  for (const word of new Set(words.toLowerCase().match(/[^\s\0]+/g))) {
    const pattern = `%${word.replace(/[!%_]/g, "!$&")}%`;
    found = found.where(sql<boolean>`search like ${pattern} escape '!'`);
  }
  const total = Number((await found.select(db.fn.countAll().as("total")).executeTakeFirstOrThrow()).total);
  const pages = Math.max(1, Math.ceil(total / size));
  const page = Math.min(search.page, pages);
  const rows = await found
    .select("id")
    .orderBy("ended_at", (order) => order.desc().nullsFirst())
    .orderBy("id", "desc")
    .limit(size)
    .offset((page - 1) * size)
    .execute();
  const tasks = await readByIds(
    db,
    repos,
    rows.map(({ id }) => id),
  );
  return { ...search, total, page, pages, tasks, costs: await readCosts(db, tasks) };
}
