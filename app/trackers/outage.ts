import { RateLimited } from "../errors.ts";

/** The tracker cannot be used just now, and may be again later. */
export class TrackerDown extends Error {}

/** A tracker's rate limit which, unlike GitHub's, leaves the rest of the work possible. */
export class TrackerLimited extends RateLimited {}

export function isOutage(error: unknown): boolean {
  return error instanceof TrackerDown || error instanceof TrackerLimited;
}

/** For `catch`: turns an outage into undefined, and throws anything else again. */
export function unlessOutage(error: unknown): undefined {
  if (isOutage(error)) return undefined;
  throw error;
}
