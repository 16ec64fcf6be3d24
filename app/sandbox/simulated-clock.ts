import type { Clock } from "../clock.ts";

export interface SimulatedClock extends Clock {
  /** Moves to the next timer, but not past `limit`, and fires every timer that is then due. */
  step(limit: number): void;
}

/** Time that stands still until it is stepped, so that computing takes none of it. */
export function simulatedClock(start: number): SimulatedClock {
  const timers = new Set<{ due: number; callback: () => void }>();
  let now = start;
  return {
    now: () => now,
    after(ms, callback) {
      const timer = { due: now + Math.max(0, Math.ceil(ms)), callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    step(limit) {
      const pending = [...timers];
      now = pending.reduce((soonest, { due }) => Math.min(soonest, due), Math.max(now, limit));
      // One timer's callback may cancel another that is due at the same moment.
      for (const timer of pending) if (timer.due <= now && timers.delete(timer)) timer.callback();
    },
  };
}
