import { SECOND } from "../../clock.ts";
import { onDuty } from "../../store/replica.ts";
import type { Services } from "../services.ts";
import { sweep } from "./sweep.ts";

/** Does one job again and again, one at a time. */
class Round {
  readonly #given: { services: Services; name: string; seconds: number; job(): Promise<void> };
  running: Promise<void> | undefined;
  cancelTimer = () => {};

  constructor(given: { services: Services; name: string; seconds: number; job(): Promise<void> }) {
    this.#given = given;
  }

  /** A round that is already under way may have missed what the caller knows of, so this one comes after it. */
  run(): Promise<void> {
    const { services, name, seconds, job } = this.#given;
    const running = (this.running ?? Promise.resolve())
      .then(() => onDuty(services, { name, everyMs: seconds * SECOND }, job))
      .catch((err) => services.log.warn({ err, duty: name }, "A round failed, and is left to the next"))
      .finally(() => {
        if (this.running === running) this.running = undefined;
        this.cancelTimer();
        this.cancelTimer = services.clock.after(seconds * SECOND, () => this.run());
      });
    this.running = running;
    return running;
  }
}

/** Sweeps GitHub and runs the features' polls, each at its own pace, so that none waits for another. */
export class Sweeper {
  readonly #rounds: Round[];

  constructor(services: Services) {
    const own = { name: "sweep", seconds: services.settings.sweepSeconds, job: () => sweep(services) };
    const polls = services.features.flatMap((feature) => feature.polls?.(services) ?? []);
    this.#rounds = [own, ...polls].map((poll) => new Round({ services, ...poll }));
  }

  get busy(): boolean {
    return this.#rounds.some(({ running }) => running);
  }

  async run(): Promise<void> {
    await Promise.all(this.#rounds.map((round) => round.run()));
  }

  async idle(): Promise<void> {
    while (this.busy) await Promise.all(this.#rounds.map(({ running }) => running));
  }

  async stop(): Promise<void> {
    await this.idle();
    for (const round of this.#rounds) round.cancelTimer();
  }
}
