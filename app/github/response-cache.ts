import { deflateRawSync, inflateRawSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { type Clock, HOUR } from "../clock.ts";

const MOST_BYTES = 32_000_000;
/** Every open task is looked at more often than this, so what has gone unasked for so long belongs to none. */
const UNUSED_MS = 13 * HOUR;

interface Cached {
  etag: string;
  /** Deflated JSON, a byte to a character. GitHub's answers are mostly URLs, and shrink to about a fifth. */
  packed: string;
  usedAt: number;
}

/** GitHub's last answer to each read, kept to be used again when it says that nothing has changed. */
export class ResponseCache {
  readonly #clock: Clock;
  readonly #kept = new LRUCache<string, Cached>({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ etag, packed }, key) => key.length + etag.length + packed.length,
  });

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  find<Response>(key: string): { etag: string; response(): Response } | undefined {
    this.#dropUnused();
    const answer = this.#kept.get(key);
    if (!answer) return undefined;
    answer.usedAt = this.#clock.now();
    const response = () => JSON.parse(inflateRawSync(Buffer.from(answer.packed, "latin1")).toString());
    return { etag: answer.etag, response };
  }

  keep(key: string, etag: string, response: unknown): void {
    const packed = deflateRawSync(toJson(response), { level: 1 }).toString("latin1");
    this.#kept.set(key, { etag, packed, usedAt: this.#clock.now() });
  }

  #dropUnused(): void {
    const cutoff = this.#clock.now() - UNUSED_MS;
    while ((this.#kept.rvalues().next().value?.usedAt ?? cutoff) < cutoff) this.#kept.pop();
  }
}

/** Octokit reads a very large id as a bigint. That is rare, and a replacer would slow every answer down. */
function toJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return JSON.stringify(value, (_key, part) => (typeof part === "bigint" ? String(part) : part));
  }
}
