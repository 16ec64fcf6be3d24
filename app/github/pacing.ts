import { type Clock, HOUR, MINUTE, SECOND } from "../clock.ts";
import { RateLimited } from "../errors.ts";
import { statusOf } from "./errors.ts";

/** GitHub's limits on requests that create content. */
const WINDOWS = [
  { ms: MINUTE, most: 80 },
  { ms: HOUR, most: 500 },
];

/** Comments and labels leave this share of each window to dispatches, commits and merges. */
const RESERVED = 0.2;

const CREATES_CONTENT =
  /\/(comments|replies|reactions|reviews|issues|sub_issues|blocked_by|pulls|merge|merges|dispatches)$/;
const URGENT = /\/(pulls|merge|merges|dispatches)$/;
/** The one comment that a merge waits for. */
const READY = /^<!-- legion:ready:/;

/** Keeps one installation within GitHub's limits. It throws rather than sleeps, so that no task's lease is held up. */
export class Pacer {
  readonly #clock: Clock;
  readonly #windows: typeof WINDOWS;
  #writes: number[] = [];
  #pausedUntil = 0;

  constructor(clock: Clock, { unlimited = false } = {}) {
    this.#clock = clock;
    this.#windows = unlimited ? [] : WINDOWS;
  }

  admit(method: string, path: string, text = ""): void {
    const now = this.#clock.now();
    if (now < this.#pausedUntil) throw new RateLimited("GitHub", this.#pausedUntil);
    if (method === "GET" || !CREATES_CONTENT.test(path)) return;
    this.#writes = this.#writes.filter((at) => at > now - HOUR);
    const share = URGENT.test(path) || READY.test(text) ? 1 : 1 - RESERVED;
    for (const { ms, most } of this.#windows) {
      const oldest = this.#writes.at(-most * share);
      if (oldest !== undefined && oldest > now - ms) throw new RateLimited("GitHub", oldest + ms);
    }
    this.#writes.push(now);
  }

  /** Turns GitHub's answer into `RateLimited` if it is one, and holds back every request until then. */
  interpret(error: unknown): unknown {
    const until = limitedUntil(error, this.#clock.now());
    if (until === undefined) return error;
    // Requests that were out together may be told different waits.
    this.#pausedUntil = Math.max(this.#pausedUntil, until);
    return new RateLimited("GitHub", this.#pausedUntil);
  }
}

function limitedUntil(error: unknown, now: number): number | undefined {
  const status = statusOf(error);
  if (status !== 403 && status !== 429) return undefined;
  const { message, response } = error as Error & { response?: { headers: Record<string, string | undefined> } };
  const retryAfter = Number(response?.headers["retry-after"]);
  const reset = Number(response?.headers["x-ratelimit-reset"]) * SECOND;
  if (retryAfter >= 0) return now + retryAfter * SECOND;
  if (response?.headers["x-ratelimit-remaining"] === "0" && reset > now) return reset;
  return status === 429 || /rate limit/i.test(message) ? now + MINUTE : undefined;
}
