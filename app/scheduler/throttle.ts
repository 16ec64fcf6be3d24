import { MINUTE } from "../clock.ts";

/** The worker limit as it was last cut. */
export interface Throttle {
  workers: number;
  at: number;
}

const RECOVERS_ONE_IN_MS = 5 * MINUTE;

/** Many workers meet the same limit at once, and together that is one reason to slow down. */
const QUIET_MS = { provider: MINUTE, spending: 4 * MINUTE };

export type Pressure = keyof typeof QUIET_MS;

export function allowedWorkers(most: number, throttle: Throttle | undefined, now: number): number {
  return throttle ? Math.min(most, throttle.workers + Math.floor((now - throttle.at) / RECOVERS_ONE_IN_MS)) : most;
}

export function halved(throttle: Throttle | undefined, given: { most: number; now: number; by: Pressure }): Throttle {
  const { most, now, by } = given;
  if (throttle && now - throttle.at < QUIET_MS[by]) return throttle;
  return { workers: Math.max(1, Math.floor(allowedWorkers(most, throttle, now) / 2)), at: now };
}
