import { setTimeout as sleep } from "node:timers/promises";
import { isLoopback } from "../confinement/hosts.ts";
import { RunFailure } from "../failure.ts";
import { Tail } from "../log.ts";
import { confinement } from "../process/confine.ts";
import { within } from "../process/signals.ts";
import type { E2eSettings } from "../protocol/assignment.ts";
import { type Ending, type Place, runBounded, runScript } from "./shell.ts";

const POLL_MS = 100;
const PROBE_SECONDS = 5;
const RELEASE_MS = 3000;

interface Started {
  scope: AbortController;
  ended: Promise<void>;
  ending?: Ending;
}

/** The application did not come up, which may be the change's fault. The message ends with its output. */
export class NotStarted extends Error {}

/** The application under test, as the config's `e2e` describes it. */
export class Application {
  readonly #settings: E2eSettings;
  readonly #place: Place;
  #tail = new Tail();
  #started: Started | undefined;

  constructor(settings: E2eSettings, place: Place) {
    this.#settings = settings;
    this.#place = place;
  }

  /** Resolves once it is ready. With no `start`, set-up has started it or there is none, and this only waits. */
  async start(): Promise<void> {
    const { start, url, ready, start_seconds } = this.#settings;
    if (!url && !ready) return;
    if (this.#started?.ending) await this.stop();
    if (this.#started) return;
    if (start) await this.#launch(start);

    const deadline = Date.now() + start_seconds * 1000;
    while (!(await this.#isReady())) {
      const how = this.#how() ?? (Date.now() > deadline && `was not ready within ${start_seconds} seconds`);
      if (how) {
        await this.stop();
        throw new NotStarted(this.#tail.after(`The application did not start: it ${how}.`));
      }
      await sleep(POLL_MS, undefined, { signal: this.#place.signal });
    }
  }

  async stop(): Promise<void> {
    const started = this.#started;
    if (!started) return;
    this.#started = undefined;
    const { stop, start_seconds } = this.#settings;
    if (stop) await runBounded(stop, this.#place, start_seconds);
    started.scope.abort();
    await started.ended;
  }

  logs(): string {
    const state = this.#how() ?? (this.#started ? "is running" : "is not running");
    return this.#tail.after(`The application ${state}.`);
  }

  #how(): string | undefined {
    return this.#started?.ending?.how;
  }

  async #launch(command: string): Promise<void> {
    await this.#untilVacant();
    const scope = within(this.#place.signal);
    this.#tail = new Tail();
    // A command may put the application in the background and return. Its processes would end with the shell.
    const script = `(\n${command}\n) && while sleep 3600; do :; done`;
    const started: Started = {
      scope,
      ended: runScript(script, { ...this.#place, signal: scope.signal }, this.#tail).then((ending) => {
        started.ending = ending;
      }),
    };
    this.#started = started;
  }

  /** Whatever answers before the start is not this commit's application, and must not be tested in its place. */
  async #untilVacant(): Promise<void> {
    const { url } = this.#settings;
    const deadline = Date.now() + RELEASE_MS;
    while (url && (await this.#statusOf(url)) !== undefined) {
      if (Date.now() > deadline) {
        const remedy = "Stop it, give `e2e.stop` a command that does, or leave `e2e.start` out if `setup` starts it.";
        throw new RunFailure("setup", `Something already answers at ${url}. ${remedy}`);
      }
      await sleep(POLL_MS, undefined, { signal: this.#place.signal });
    }
  }

  async #isReady(): Promise<boolean> {
    const { ready, url } = this.#settings;
    if (ready) {
      const quietly = `exec >/dev/null 2>&1\n${ready}`;
      return (await runBounded(quietly, this.#place, PROBE_SECONDS)).exit_code === 0;
    }
    const status = url ? await this.#statusOf(url) : undefined;
    // A page that answers 500 has started, and is for the tester to find. These three come from a proxy before it.
    return status !== undefined && ![502, 503, 504].includes(status);
  }

  async #statusOf(url: string): Promise<number | undefined> {
    const inside = isLoopback(new URL(url).hostname) && confinement()?.network;
    if (inside) return inside.statusOf(url, PROBE_SECONDS * 1000);
    try {
      const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(PROBE_SECONDS * 1000) });
      await response.body?.cancel();
      return response.status;
    } catch {
      return undefined;
    }
  }
}
