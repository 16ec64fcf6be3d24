import { HOUR, MINUTE } from "../../clock.ts";
import { Refusal } from "./replies.ts";
import type { Hub } from "./state.ts";

const REQUESTS_PER_HOUR = 5000;
const BLOBS_PER_MINUTE = 100;

const blobTimes = new WeakMap<Hub, number[]>();

/** The installation's primary limit, as it stands now. */
export function rateLimit(hub: Hub) {
  const now = hub.clock.now();
  if (now >= hub.budget.resetsAt) hub.budget = { used: 0, resetsAt: now + HOUR };
  const { used, resetsAt } = hub.budget;
  const remaining = Math.max(0, REQUESTS_PER_HOUR - used);
  return { limit: REQUESTS_PER_HOUR, used, remaining, reset: Math.ceil(resetsAt / 1000) };
}

export function rateLimitHeaders(hub: Hub): Record<string, string> {
  return Object.fromEntries(Object.entries(rateLimit(hub)).map(([name, value]) => [`x-ratelimit-${name}`, `${value}`]));
}

/** The secondary limit on a burst of uploads. */
export function admitBlob(hub: Hub): void {
  if (hub.unlimited) return;
  const now = hub.clock.now();
  const recent = (blobTimes.get(hub) ?? []).filter((at) => at > now - MINUTE);
  if (recent.length >= BLOBS_PER_MINUTE) throw new Refusal(403, "You have exceeded a secondary rate limit.");
  blobTimes.set(hub, [...recent, now]);
}
