import { randomUUID } from "node:crypto";
import { type Clock, SECOND } from "../clock.ts";
import type { Db } from "./schema.ts";

/** How long a replica keeps a task, a letter or a duty after its last sign of life. A request to GitHub is shorter. */
export const HOLD_MS = 45 * SECOND;

const names = new WeakMap<Db, string>();

/** The name under which this process holds things in this store. */
export function replicaOf(db: Db): string {
  const name = names.get(db) ?? randomUUID();
  names.set(db, name);
  return name;
}

/** Keeps a hold alive for as long as the work takes. */
export async function renewing<T>(
  { clock, renew }: { clock: Clock; renew(): Promise<unknown> },
  work: () => Promise<T>,
): Promise<T> {
  let renewed: Promise<unknown> | undefined;
  const beat = () => {
    cancel = clock.after(HOLD_MS / 3, beat);
    // If the hold is gone, the work finds that out at its next write.
    renewed = renew().catch(() => {});
  };
  let cancel = clock.after(HOLD_MS / 3, beat);
  try {
    return await work();
  } finally {
    cancel();
    await renewed;
  }
}
