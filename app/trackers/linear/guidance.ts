import { z } from "zod";
import { readMeta, writeMeta } from "../../store/meta.ts";
import type { Db } from "../../store/schema.ts";

const Guidance = z.array(z.object({ from: z.string(), body: z.string() }));
export type Guidance = z.infer<typeof Guidance>;

const guidanceKey = (issueId: string) => `linear-guidance:${issueId}`;

/** Linear sends its guidance only with a session's webhooks, so the latest is kept. */
export async function keepGuidance(db: Db, issueId: string, guidance: Guidance): Promise<void> {
  const value = JSON.stringify(guidance);
  if (value !== JSON.stringify(await guidanceFor(db, issueId))) await writeMeta(db, guidanceKey(issueId), value);
}

export async function guidanceFor(db: Db, issueId: string): Promise<Guidance> {
  return Guidance.parse(JSON.parse((await readMeta(db, guidanceKey(issueId))) ?? "[]"));
}
