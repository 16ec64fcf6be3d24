import type { Db } from "./schema.ts";

/** When something was said: its time to the second, then its place among the comments of that second. */
export type Moment = [second: number, position: number];

export function momentOf({ createdAt, position }: { createdAt: number; position: number }): Moment {
  return [Math.floor(createdAt / 1000), position];
}

/** Whether this is the last word on the topic so far. A command that is read late, or twice, is not. Call it in a transaction. */
export async function isLastWord(db: Db, topic: string, [second, position]: Moment): Promise<boolean> {
  const key = `last-word:${topic}`;
  const known = await db.selectFrom("meta").select("value").where("key", "=", key).executeTakeFirst();
  const [lastSecond, lastPosition]: Moment = JSON.parse(known?.value ?? "[0,0]");
  if (second < lastSecond || (second === lastSecond && position > 0 && position <= lastPosition)) return false;
  const value = JSON.stringify([second, position]);
  await db
    .insertInto("meta")
    .values({ key, value })
    .onConflict((conflict) => conflict.column("key").doUpdateSet({ value }))
    .execute();
  return true;
}
