import type { Clock } from "../clock.ts";
import { OPERATOR } from "../engine/budget.ts";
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

export const isOperators = (held: Switch | undefined): boolean => held?.set_by.startsWith(OPERATOR) === true;

interface Position {
  held?: Switch;
  /** The operator's pause, while someone else's kill lies on top of it. */
  beneath?: Switch;
}

interface Asked {
  state: Switch["state"] | "on";
  by: string;
  /** They may lift what the operator set, though they are not at the command line. */
  asOperator?: boolean;
  /** What the page showed when its button was pressed. */
  seen?: Switch["state"];
}

/** Anyone may tighten a switch. Only a resume loosens one, and not below what the operator set. */
function thrown(
  position: Position,
  { state, by, asOperator, seen, ...place }: Asked & Pick<Switch, "scope" | "at">,
): Position & { refusal?: string } {
  const { held, beneath } = position;
  const refuse = (refusal: string) => ({ ...position, refusal });
  const operator = by.startsWith(OPERATOR);
  const barred = isOperators(held) && !operator && !asOperator;
  if (state === "on") {
    if (barred) return refuse("Legion's operator holds that switch, and only they can resume.");
    if (seen === "paused" && held?.state === "killed")
      return refuse("The kill switch has been thrown since you saw that page. Resume again to undo that too.");
    if (!beneath || operator || asOperator) return {};
    return {
      held: beneath,
      refusal: "The kill is undone. Legion's operator had paused that, and only they can resume.",
    };
  }
  const set = { ...place, state, set_by: by };
  if (held?.state === "killed" && state === "paused") {
    const refusal = "The kill switch is on there, and a pause does not loosen it. Resume first.";
    return { held, beneath: operator && !isOperators(held) ? set : beneath, refusal };
  }
  if (!held || operator) return { held: set };
  if (held.state !== state) return { held: set, beneath: isOperators(held) ? held : undefined };
  return barred ? refuse(`Legion's operator has already ${state} that, and only they can resume.`) : position;
}

/**
 * It is in the store before any task is told, so it survives a restart, and holds against a visit already under way.
 * Returns why the switch is not as asked, if so.
 */
export async function setSwitch(
  { db, clock, wake }: { db: Db; clock: Clock; wake(taskIds: number[]): Promise<void> },
  { scope, said, ...asked }: Asked & { scope: Scope; said?: Moment },
): Promise<string | undefined> {
  const name = nameOf(scope);
  const at = clock.now();
  const refusal = await db.transaction().execute(async (trx) => {
    const before = await trx.selectFrom("switches").selectAll().where("scope", "=", name).executeTakeFirst();
    const moment = said ?? momentOf({ createdAt: at, position: 0 });
    const isLast = await isLastWord(trx, name, moment);
    // A kill that is read late has been overtaken by a resume, but not by a pause.
    const lastButPauses = asked.state !== "paused" && (await isLastWord(trx, `kill:${name}`, moment));
    const tightens = lastButPauses && asked.state === "killed" && before?.state === "paused";
    if (said && !isLast && !tightens) return "A later command has already decided that.";

    const { beneath: known } = await historyOf(trx, name);
    const position = { held: before, beneath: before && known };
    const { held, beneath, refusal } = thrown(position, { ...asked, scope: name, at });
    await trx.deleteFrom("switches").where("scope", "=", name).execute();
    if (held) await trx.insertInto("switches").values(held).execute();
    if (held || before)
      await writeMeta(trx, `switch:${name}`, JSON.stringify(held ? { beneath } : { resumedBy: asked.by }));
    return refusal;
  });
  const open = await openTasks(db);
  await wake(open.filter((task) => scopesOf(task).includes(name)).map(({ id }) => id));
  return refusal;
}

/** What is kept beside a switch, by its `scope`. */
export async function historyOf(db: Db, scope: string): Promise<{ beneath?: Switch; resumedBy?: string }> {
  return JSON.parse((await readMeta(db, `switch:${scope}`)) ?? "{}");
}

type Scoped = Pick<Task, "id" | "repo_id" | "parent_id" | "root_id">;

export function scopesOf({ id, repo_id, parent_id, root_id }: Scoped): string[] {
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
