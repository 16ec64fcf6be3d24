import { SECOND } from "../clock.ts";
import type { Inbox } from "../inbox/inbox.ts";
import type { Services } from "../services.ts";
import { sweep } from "./sweep.ts";

/** Runs the sweep again and again, one at a time. */
export class Sweeper {
  readonly #services: Services;
  readonly #inbox: Inbox;
  #running: Promise<void> | undefined;
  #cancelTimer = () => {};

  constructor(services: Services, inbox: Inbox) {
    this.#services = services;
    this.#inbox = inbox;
  }

  get busy(): boolean {
    return this.#running !== undefined;
  }

  /** A sweep that is already under way may have missed what the caller knows of, so this one comes after it. */
  run(): Promise<void> {
    const { clock, settings, log } = this.#services;
    const running = (this.#running ?? Promise.resolve())
      .then(() => sweep(this.#services, this.#inbox))
      .catch((err) => log.error({ err }, "The sweep failed"))
      .finally(() => {
        if (this.#running === running) this.#running = undefined;
        this.#cancelTimer();
        this.#cancelTimer = clock.after(settings.sweepSeconds * SECOND, () => this.run());
      });
    this.#running = running;
    return running;
  }

  async idle(): Promise<void> {
    while (this.#running) await this.#running;
  }

  async stop(): Promise<void> {
    await this.idle();
    this.#cancelTimer();
  }
}
