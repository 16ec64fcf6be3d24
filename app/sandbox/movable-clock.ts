import { type Clock, systemClock } from "../clock.ts";

interface Timer {
  due: number;
  callback: () => void;
  disarm: () => void;
}

/** Real time plus an offset. `advance` jumps ahead and fires the timers that fall due, earliest first. */
export function movableClock(): Clock & { advance(ms: number): void } {
  const timers = new Set<Timer>();
  let offset = 0;
  const now = () => Date.now() + offset;

  function cancel(timer: Timer): void {
    timer.disarm();
    timers.delete(timer);
  }

  function fire(timer: Timer): void {
    cancel(timer);
    timer.callback();
  }

  function arm(timer: Timer): void {
    timer.disarm();
    timer.disarm = systemClock.after(Math.max(0, timer.due - now()), () =>
      timer.due <= now() ? fire(timer) : arm(timer),
    );
  }

  return {
    now,
    after(ms, callback) {
      const timer: Timer = { due: now() + ms, callback, disarm: () => {} };
      timers.add(timer);
      arm(timer);
      return () => cancel(timer);
    },
    advance(ms) {
      offset += ms;
      for (const timer of [...timers].sort((a, b) => a.due - b.due)) {
        if (!timers.has(timer)) continue;
        if (timer.due <= now()) fire(timer);
        else arm(timer);
      }
    },
  };
}
