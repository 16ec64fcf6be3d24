import { HOUR } from "../../clock.ts";
import type { Hub } from "./state.ts";

const REQUESTS_PER_HOUR = 5000;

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
