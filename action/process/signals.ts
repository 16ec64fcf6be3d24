import { setMaxListeners } from "node:events";

/** A controller that is also aborted when `parent` is, and for the same reason. Abort it to let go of the parent. */
export function within(parent: AbortSignal): AbortController {
  const child = new AbortController();
  // Each process that is started listens, and there may be any number of them.
  setMaxListeners(0, child.signal);
  if (parent.aborted) child.abort(parent.reason);
  else parent.addEventListener("abort", () => child.abort(parent.reason), { signal: child.signal });
  return child;
}

/** Runs `work` with a signal that is aborted when it ends, which ends every process that it started. */
export async function scoped<T>(parent: AbortSignal, work: (scope: AbortController) => Promise<T>): Promise<T> {
  const scope = within(parent);
  try {
    return await work(scope);
  } finally {
    scope.abort();
  }
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function abortAfter(scope: AbortController, ms: number, reason: Error): void {
  if (scope.signal.aborted) return;
  const timer = setTimeout(() => scope.abort(reason), Math.min(ms, LONGEST_TIMER_MS));
  scope.signal.addEventListener("abort", () => clearTimeout(timer));
}
