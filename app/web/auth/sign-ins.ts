import { z } from "zod";
import { HOUR } from "../../clock.ts";
import type { Db } from "../../store/schema.ts";

export const SIGN_IN_MS = 8 * HOUR;
const PREFIX = "sign-in:";

/** What GitHub said of a person when they signed in. It is too long for a cookie, and signing out must end it. */
const SignIn = z.object({
  userId: z.number(),
  login: z.string(),
  at: z.number(),
  repos: z.array(z.object({ id: z.number(), canWrite: z.boolean() })),
});
export type SignIn = z.infer<typeof SignIn>;

export async function saveSignIn(db: Db, id: string, signIn: SignIn): Promise<void> {
  await db
    .insertInto("meta")
    .values({ key: PREFIX + id, value: JSON.stringify(signIn) })
    .execute();
}

export async function loadSignIn(db: Db, id: string): Promise<SignIn | undefined> {
  const row = await db
    .selectFrom("meta")
    .select("value")
    .where("key", "=", PREFIX + id)
    .executeTakeFirst();
  return row && SignIn.parse(JSON.parse(row.value));
}

export async function endSignIn(db: Db, id: string): Promise<void> {
  await db
    .deleteFrom("meta")
    .where("key", "=", PREFIX + id)
    .execute();
}

export async function endExpiredSignIns(db: Db, now: number): Promise<void> {
  for (const { key, value } of await db.selectFrom("meta").selectAll().where("key", "like", `${PREFIX}%`).execute()) {
    if (SignIn.parse(JSON.parse(value)).at + SIGN_IN_MS < now) await endSignIn(db, key.slice(PREFIX.length));
  }
}
