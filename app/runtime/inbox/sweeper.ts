import { HOUR, SECOND } from "../../clock.ts";
import { onDuty } from "../../store/replica.ts";
import { pollLinear } from "../../trackers/linear/inbox/poll.ts";
import { linearInstallUrl } from "../../trackers/linear/inbox/routes.ts";
import type { Services } from "../services.ts";
import type { Inbox } from "./inbox.ts";
import { sweep } from "./sweep.ts";

const POLL_SECONDS = 30;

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

/** Sweeps GitHub and polls Linear, each at its own pace, so that neither waits for the other. */
export class Sweeper {
  readonly #rounds: Round[];

  constructor(services: Services, inbox: Inbox) {
    const { settings, linear } = services;
    const seconds = settings.sweepSeconds;
    this.#rounds = [new Round({ services, name: "sweep", seconds, job: () => sweep(services, inbox) })];
    if (!linear) return;
    const alone = settings.linear?.poll || !settings.linear?.webhookSecret;
    const isInstalled = installationCheck(services);
    const job = async () => {
      if (await isInstalled()) await pollLinear(services, linear, inbox);
    };
    const pace = alone ? Math.min(seconds, POLL_SECONDS) : seconds;
    this.#rounds.push(new Round({ services, name: "linear-poll", seconds: pace, job }));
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

/** While the agent is not installed, keeps a link to install it in the log, which only the operator reads. */
function installationCheck(services: Services): () => Promise<boolean> {
  const { linear, clock, log } = services;
  let offeredAt = Number.NEGATIVE_INFINITY;
  return async () => {
    if (!linear?.agent || (await linear.agent.installation.isInstalled())) return true;
    if (clock.now() - offeredAt < HOUR) return false;
    offeredAt = clock.now();
    log.warn(`Legion is not installed in Linear. A workspace admin can do that at ${await linearInstallUrl(services)}`);
    return false;
  };
}
