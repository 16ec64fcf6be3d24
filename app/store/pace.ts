import type { ChangePace } from "../github/pacing.ts";
import type { Db } from "./schema.ts";

/** An installation's pace, where every replica sees it. */
export function paceInStore(db: Db, installationId: number): ChangePace {
  const key = `pace:${installationId}`;
  return (change) =>
    db.transaction().execute(async (trx) => {
      const known = await trx.selectFrom("meta").select("value").where("key", "=", key).executeTakeFirst();
      const value = JSON.stringify(change(known && JSON.parse(known.value)));
      if (value === known?.value) return;
      await trx
        .insertInto("meta")
        .values({ key, value })
        .onConflict((conflict) => conflict.column("key").doUpdateSet({ value }))
        .execute();
    });
}
