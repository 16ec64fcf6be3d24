import { z } from "zod";
import { HOUR } from "../../clock.ts";
import { listMeta, readMeta, removeMeta, writeMeta } from "../../store/meta.ts";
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

export function saveSignIn(db: Db, id: string, signIn: SignIn): Promise<void> {
  return writeMeta(db, PREFIX + id, JSON.stringify(signIn));
}

export async function loadSignIn(db: Db, id: string): Promise<SignIn | undefined> {
  const saved = await readMeta(db, PREFIX + id);
  return saved ? SignIn.parse(JSON.parse(saved)) : undefined;
}

export function endSignIn(db: Db, id: string): Promise<void> {
  return removeMeta(db, PREFIX + id);
}

export async function endExpiredSignIns(db: Db, now: number): Promise<void> {
  for (const { key, value } of await listMeta(db, PREFIX)) {
    if (SignIn.parse(JSON.parse(value)).at + SIGN_IN_MS < now) await endSignIn(db, key.slice(PREFIX.length));
  }
}
