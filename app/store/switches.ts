import type { Clock } from "../clock.ts";
import { readMeta, writeMeta } from "./meta.ts";
import type { Db, Tables } from "./schema.ts";
import { openTasks, type Task } from "./tasks.ts";

export type Scope = "all" | { repoId: number } | { taskId: number };

/** `paused` lets running workers finish and begins nothing. `killed` cancels them too. */
export type Switch = Tables["switches"];

function nameOf(scope: Scope): string {
  if (scope === "all") return scope;
  return "repoId" in scope ? `repo:${scope.repoId}` : `task:${scope.taskId}`;
}

/** Starts the name of whoever throws a switch from the command line. No GitHub login has a space. */
export const OPERATOR = "operator ";

/**
 * It is in the store before any task is told, so it survives a restart, and holds against a visit already under way.
 * Returns why nothing was changed, if so.
 */
export async function setSwitch(
  { db, clock, wake }: { db: Db; clock: Clock; wake(taskIds: number[]): Promise<void> },
  { scope, state, by, said }: { scope: Scope; state: Switch["state"] | "on"; by: string; said?: Moment },
): Promise<string | undefined> {
  const name = nameOf(scope);
  const refusal = await db.transaction().execute(async (trx) => {
    const held = await trx.selectFrom("switches").select("set_by").where("scope", "=", name).executeTakeFirst();
    if (scope !== "all" && held?.set_by.startsWith(OPERATOR) && !by.startsWith(OPERATOR)) {
      return "Legion's operator holds that switch, and only they can change it.";
    }
    if (!(await isLastWord(trx, name, said ?? momentOf({ createdAt: clock.now(), position: 0 }))) && said) {
      return "A later command has already decided that.";
    }
    await trx.deleteFrom("switches").where("scope", "=", name).execute();
    if (state !== "on")
      await trx.insertInto("switches").values({ scope: name, state, set_by: by, at: clock.now() }).execute();
    return undefined;
  });
  const open = await openTasks(db);
  await wake(open.filter((task) => scopesOf(task).includes(name)).map(({ id }) => id));
  return refusal;
}

type Scoped = Pick<Task, "id" | "repo_id" | "parent_id" | "root_id">;

function scopesOf({ id, repo_id, parent_id, root_id }: Scoped): string[] {
  const tasks = [id, parent_id, root_id].flatMap((taskId) => (taskId ? nameOf({ taskId }) : []));
  return [nameOf("all"), nameOf({ repoId: repo_id }), ...tasks];
}

/** The switches that hold this task, a kill first. */
export function switchesFor(db: Db, task: Scoped): Promise<Switch[]> {
  return db.selectFrom("switches").selectAll().where("scope", "in", scopesOf(task)).orderBy("state").execute();
}

/** `scope` reads `all`, `repo:<id>` or `task:<id>`. */
export function listSwitches(db: Db): Promise<Switch[]> {
  return db.selectFrom("switches").selectAll().orderBy("at").execute();
}

export async function isKilled(db: Db, repoId: number): Promise<boolean> {
  const held = await switchesFor(db, { id: 0, repo_id: repoId, parent_id: null, root_id: null });
  return held.some(({ state }) => state === "killed");
}

/** When something was said: its time to the second, then its place among the comments of that second. */
export type Moment = [second: number, position: number];

export function momentOf({ createdAt, position }: { createdAt: number; position: number }): Moment {
  return [Math.floor(createdAt / 1000), position];
}

/** Whether this is the last word on the topic so far. A command that is read late, or twice, is not. Call it in a transaction. */
export async function isLastWord(db: Db, topic: string, [second, position]: Moment): Promise<boolean> {
  const key = `last-word:${topic}`;
  const [lastSecond, lastPosition]: Moment = JSON.parse((await readMeta(db, key)) ?? "[0,0]");
  if (second < lastSecond || (second === lastSecond && position > 0 && position <= lastPosition)) return false;
  await writeMeta(db, key, JSON.stringify([second, position]));
  return true;
}
