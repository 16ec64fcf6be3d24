import { basename } from "node:path/posix";
import { type Clock, HOUR, MINUTE, SECOND } from "../clock.ts";
import { messageOf, RateLimited } from "../errors.ts";
import { statusOf } from "./errors.ts";

/** GitHub's limits on requests that create content. */
const WINDOWS = [
  { ms: MINUTE, most: 80 },
  { ms: HOUR, most: 500 },
];

/** Comments leave this share of each window to dispatches and merges, and cosmetic writes of the hourly limit. */
const RESERVED = 0.2;

/** GitHub takes 180 writes a minute at one endpoint. */
const COSMETIC_PER_MINUTE = 120;

/** GitHub is reported to refuse a burst of about 100 blobs, and then every other request too. */
const BLOBS_PER_MINUTE = 80;

const CREATES_CONTENT =
  /\/(comments|replies|reactions|reviews|issues|sub_issues|blocked_by|pulls|merge|merge-async|merges|dispatches)$/;
const URGENT = /\/(pulls|merge|merge-async|merges|dispatches)$/;
/** Status edits, labels and reactions. */
const COSMETIC = /\/(issues\/comments\/\d+|labels(\/[^/]+)?|reactions)$/;

type Headers = Record<string, string | number | undefined>;

/** What all of an installation's senders must know of each other. */
export interface Pace {
  /** When content was created within the last hour, oldest first. */
  writes: number[];
  pausedUntil: number;
}

/** Replaces the installation's pace, with nobody else doing so in between. If `change` throws, it stays as it was. */
export type ChangePace = (change: (pace: Pace | undefined) => Pace) => Promise<void>;

export function paceInMemory(): ChangePace {
  let pace: Pace | undefined;
  return async (change) => {
    pace = change(pace);
  };
}

/** Keeps one installation within GitHub's limits. It throws rather than sleeps, so that no task's lease is held up. */
export class Pacer {
  readonly #clock: Clock;
  readonly #changePace: ChangePace;
  readonly #unlimited: boolean;
  #pausedUntil = 0;
  #scarceUntil = 0;
  /** By the last part of the path, such as `issues`: until when GitHub takes no more of that kind. */
  readonly #tooQuickUntil = new Map<string, number>();
  #cosmetics: number[] = [];
  #blobs: number[] = [];

  constructor(clock: Clock, { unlimited = false, changePace = paceInMemory() } = {}) {
    this.#clock = clock;
    this.#unlimited = unlimited;
    this.#changePace = changePace;
  }

  async admit(method: string, path: string, urgent = false): Promise<void> {
    const now = this.#clock.now();
    holdUntil(this.#pausedUntil, now);
    if (method === "GET") return;
    holdUntil(this.#tooQuickUntil.get(basename(path)) ?? 0, now);
    if (COSMETIC.test(path) && !this.#unlimited) this.#admitCosmetic(now);
    if (path.endsWith("/git/blobs") && !this.#unlimited) this.#blobs = withOneMore(this.#blobs, BLOBS_PER_MINUTE, now);
    if (!CREATES_CONTENT.test(path)) return;
    const share = URGENT.test(path) || urgent ? 1 : 1 - RESERVED;
    await this.#changePace(({ writes, pausedUntil } = { writes: [], pausedUntil: 0 }) => {
      holdUntil(pausedUntil, now);
      if (this.#unlimited) return { writes, pausedUntil };
      for (const { ms, most } of WINDOWS) holdUntil((writes.at(-most * share) ?? -Infinity) + ms, now);
      return { writes: [...writes.filter((at) => at > now - HOUR), now], pausedUntil };
    });
  }

  /** Each answer says what is left of the hourly limit, whichever replica spent the rest. */
  note(headers: Headers = {}): void {
    const [limit, left] = [Number(headers["x-ratelimit-limit"]), Number(headers["x-ratelimit-remaining"])];
    if (!(limit > 0) || (headers["x-ratelimit-resource"] ?? "core") !== "core") return;
    this.#scarceUntil = left < limit * RESERVED ? Number(headers["x-ratelimit-reset"]) * SECOND : 0;
  }

  /** Turns GitHub's answer into `RateLimited` if it is one, and holds back every request until then. */
  async interpret(error: unknown, path = ""): Promise<unknown> {
    // This limit is on one kind of content and can last an hour, so it holds back nothing else.
    if (statusOf(error) === 422 && /submitted too quickly/i.test(messageOf(error))) {
      const again = this.#clock.now() + MINUTE;
      this.#tooQuickUntil.set(basename(path), again);
      return new RateLimited("GitHub", again);
    }
    const until = limitedUntil(error, this.#clock.now());
    if (until === undefined) return error;
    // Requests that were out together may be told different waits.
    this.#pausedUntil = Math.max(this.#pausedUntil, until);
    await this.#changePace((pace) => ({
      writes: pace?.writes ?? [],
      pausedUntil: Math.max(pace?.pausedUntil ?? 0, until),
    }));
    return new RateLimited("GitHub", this.#pausedUntil);
  }

  #admitCosmetic(now: number): void {
    holdUntil(this.#scarceUntil, now);
    this.#cosmetics = withOneMore(this.#cosmetics, COSMETIC_PER_MINUTE, now);
  }
}

/** The times of the last minute's requests, with this one. Throws if there are `most` already. */
function withOneMore(times: number[], most: number, now: number): number[] {
  holdUntil((times.at(-most) ?? -Infinity) + MINUTE, now);
  return [...times.filter((at) => at > now - MINUTE), now];
}

function holdUntil(until: number, now: number): void {
  if (now < until) throw new RateLimited("GitHub", until);
}

export function headersOf(error: unknown): Headers | undefined {
  return (error as { response?: { headers?: Headers } } | undefined)?.response?.headers;
}

function limitedUntil(error: unknown, now: number): number | undefined {
  const status = statusOf(error);
  if (status !== 403 && status !== 429) return undefined;
  const headers = headersOf(error) ?? {};
  const retryAfter = Number(headers["retry-after"]);
  const reset = Number(headers["x-ratelimit-reset"]) * SECOND;
  if (retryAfter >= 0) return now + retryAfter * SECOND;
  if (headers["x-ratelimit-remaining"] === "0" && reset > now) return reset;
  return status === 429 || /rate limit/i.test(messageOf(error)) ? now + MINUTE : undefined;
}
