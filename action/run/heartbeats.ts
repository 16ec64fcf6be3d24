import { setTimeout as sleep } from "node:timers/promises";
import { type AppLink, post, Refused, routeOf } from "../app-client.ts";
import { RunFailure } from "../failure.ts";
import { type Heartbeat, HeartbeatReply, Usage } from "../protocol/messages.ts";

/** A model request waits for its heartbeat, so an App that hangs must not hold it long. */
const TIMEOUT_MS = 5000;
/** The App gives a job up after ten silent minutes, which a slow checkout must not use up. */
const LONGEST_FIRST_SILENCE_MS = 5 * 60_000;
const MOST_ACKNOWLEDGED = 1000;
const ALLOWANCE_SPENT = "The App could not be reached, and the run had spent what it was last allowed.";

export class Cancelled extends Error {}

export type Steering = HeartbeatReply["steering"][number];

/** A run's heartbeats: usage goes up, and steering, `stop` and cancellation come down. */
export class Heartbeats {
  /** Called when the App has sent steering that has not yet reached the agent. */
  onSteering: (() => void) | undefined;
  readonly #app: AppLink;
  readonly #run: string;
  readonly #lifetime: AbortController;
  readonly #working: AbortController;
  readonly #steering = new Map<string, Steering>();
  readonly #steered = new Set<string>();
  readonly #estimated = new Set<string>();
  #usage = Usage.parse({});
  #started = false;
  /** The total in dollars at which the run stops if the App cannot be asked. Unknown until it has answered once. */
  #ceiling: number | undefined;

  constructor({
    app,
    run,
    lifetime,
    working,
  }: { app: AppLink; run: string; lifetime: AbortController; working: AbortController }) {
    this.#app = app;
    this.#run = run;
    this.#lifetime = lifetime;
    this.#working = working;
    setTimeout(() => this.start(), LONGEST_FIRST_SILENCE_MS).unref();
  }

  /** Aborted by `stop` and the time limit as well. The run itself then lives on, to hand back its unfinished work. */
  get working(): AbortSignal {
    return this.#working.signal;
  }

  get progress(): Heartbeat {
    const estimated = this.#estimated.size > 0 ? [...this.#estimated].slice(0, 20) : undefined;
    return { run: this.#run, usage: this.#usage, estimated, steered: [...this.#steered].slice(-MOST_ACKNOWLEDGED) };
  }

  /** The steering that has not reached the agent. */
  get steering(): Steering[] {
    return [...this.#steering.values()].filter(({ id }) => !this.#steered.has(id));
  }

  acknowledge({ id }: Steering): void {
    this.#steered.add(id);
  }

  spend({ cost_usd, input_tokens, output_tokens }: Usage, estimated?: string): void {
    if (estimated !== undefined) this.#estimated.add(estimated.slice(0, 200));
    this.#usage = {
      cost_usd: this.#usage.cost_usd + cost_usd,
      input_tokens: this.#usage.input_tokens + input_tokens,
      output_tokens: this.#usage.output_tokens + output_tokens,
    };
  }

  start(): void {
    if (this.#started) return;
    this.#started = true;
    void this.#keepBeating();
  }

  /** Tells the App what has been spent, and rejects if no more may be. */
  async permit(): Promise<void> {
    await this.#beat();
    while (this.#ceiling === undefined && !this.working.aborted) {
      await sleep(this.#app.heartbeatMs, undefined, { signal: this.working }).catch(() => undefined);
      await this.#beat();
    }
    this.working.throwIfAborted();
  }

  async #keepBeating(): Promise<void> {
    const { signal } = this.#lifetime;
    while (!signal.aborted) {
      await sleep(this.#app.heartbeatMs, undefined, { signal }).catch(() => undefined);
      await this.#beat();
    }
  }

  async #beat(): Promise<void> {
    try {
      const call = { body: this.progress, timeoutMs: TIMEOUT_MS, signal: this.#lifetime.signal };
      const reply = HeartbeatReply.parse(await post({ ...routeOf(this.#app, "heartbeat"), ...call }));
      this.#ceiling = call.body.usage.cost_usd + (reply.allowance_usd ?? Infinity);
      if (reply.cancel) this.#lifetime.abort(new Cancelled());
      if (reply.stop !== undefined) this.#working.abort(new RunFailure("budget", reply.stop));
      for (const message of reply.steering) this.#steering.set(message.id, message);
      if (this.steering.length > 0) this.onSteering?.();
    } catch (error) {
      // While the App is down, the work goes on for as long as its allowance lasts.
      if (error instanceof Refused) this.#lifetime.abort(error);
      else if (this.#usage.cost_usd >= (this.#ceiling ?? Infinity))
        this.#working.abort(new RunFailure("budget", ALLOWANCE_SPENT));
    }
  }
}
