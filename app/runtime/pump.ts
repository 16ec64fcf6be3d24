import type { Logger } from "pino";
import { type Clock, MINUTE, SECOND } from "../clock.ts";
import { RateLimited } from "../errors.ts";
import { outsideFence } from "../store/fence.ts";

/** Work that is queued in the store. */
export interface Queue {
  /** Takes up to this many pieces that are due. */
  take(most: number): Promise<(() => Promise<void>)[]>;
  nextDue(): Promise<number | undefined>;
}

/** When to try again after so many failures in a row. */
export function retryAt(error: unknown, { failures, now }: { failures: number; now: number }): number {
  return error instanceof RateLimited ? error.until : now + Math.min(200 * 2 ** (failures - 1), 5 * MINUTE);
}

/** Works through a queue, several pieces at a time, and sleeps until more is due or it is poked. */
export class Pump {
  readonly #given: { queue: Queue; clock: Clock; log: Logger; width: number };
  readonly #running = new Set<Promise<void>>();
  #taking: Promise<void> | undefined;
  #pokedAgain = false;
  #stopped = false;
  #cancelTimer = () => {};

  constructor(given: { queue: Queue; clock: Clock; log: Logger; width: number }) {
    this.#given = given;
  }

  get busy(): boolean {
    return this.#taking !== undefined || this.#running.size > 0;
  }

  poke(): void {
    if (this.#stopped) return;
    this.#pokedAgain = this.#taking !== undefined;
    this.#taking ??= outsideFence(() => this.#take()).finally(() => {
      this.#taking = undefined;
      if (this.#pokedAgain) this.poke();
    });
  }

  /** Resolves once nothing is due or under way. */
  async idle(): Promise<void> {
    while (this.busy) await Promise.all([this.#taking, ...this.#running]);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.idle();
    this.#cancelTimer();
  }

  async #take(): Promise<void> {
    const { queue, clock, log, width } = this.#given;
    // A burst of pokes in one turn of the event loop is served by one look at the store.
    await new Promise(setImmediate);
    this.#pokedAgain = false;
    let delay = MINUTE;
    try {
      const room = width - this.#running.size;
      for (const piece of room > 0 ? await queue.take(room) : []) this.#start(piece);
      const due = this.#running.size < width ? await queue.nextDue() : undefined;
      if (due !== undefined) delay = Math.min(delay, Math.max(1, due - clock.now()));
    } catch (err) {
      log.error({ err }, "Could not read the store");
      delay = SECOND;
    }
    this.#cancelTimer();
    this.#cancelTimer = clock.after(delay, () => this.poke());
  }

  #start(piece: () => Promise<void>): void {
    const running = piece()
      .catch((err) => this.#given.log.error({ err }, "Could not save the outcome of some work"))
      .finally(() => {
        this.#running.delete(running);
        this.poke();
      });
    this.#running.add(running);
  }
}
