import { AsyncLocalStorage } from "node:async_hooks";

// The clients for GitHub and Linear are shared by all work, so the fence travels with the work instead.
const current = new AsyncLocalStorage<(() => Promise<void>) | undefined>();

/**
 * Runs work whose outward writes each wait for `prove`, which throws if another replica has taken the work over.
 * With SQLite there is no other replica, and tracking the work would only slow every promise down.
 */
export function behindFence<T>(
  { databaseUrl }: { databaseUrl?: string },
  prove: () => Promise<void>,
  work: () => Promise<T>,
): Promise<T> {
  return databaseUrl ? current.run(prove, work) : work();
}

/** For work that fenced work only sets off. */
export function outsideFence<T>(work: () => T): T {
  return current.getStore() ? current.run(undefined, work) : work();
}

/** Call it last thing before a write leaves for GitHub or Linear. */
export async function passFence(): Promise<void> {
  await current.getStore()?.();
}
