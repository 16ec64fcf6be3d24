import { MOST_HOSTS } from "../protocol/confinement.ts";
import { allows, isLinkLocal, refusalOf } from "./hosts.ts";

/** Decides which hosts confined code may reach, and remembers what it asked for. */
export class Egress {
  /** Since the run began. */
  readonly #reached = new Set<string>();
  readonly blocked = new Set<string>();
  /** While the default branch's set-up runs, whatever it reaches is allowed and added here. */
  learning: Set<string> | undefined;
  /** Set once a run may install packages. It is called only for a host that nothing else allows. */
  configured: () => Promise<string[]> = async () => [];
  readonly #allowed: string[];
  readonly #told = new Set<string>();

  constructor(allowed: string[]) {
    this.#allowed = [...allowed];
  }

  allow(hosts: Iterable<string>): void {
    this.#allowed.push(...hosts);
  }

  async permits(host: string): Promise<boolean> {
    // A cloud's credentials are never learnt: only a setting opens such an address.
    const learning = isLinkLocal(host.replace(/:\d+$/, "")) ? undefined : this.learning;
    const permitted = !!learning || allows(this.#allowed, host) || allows(await this.configured(), host);
    for (const hosts of [learning, permitted ? this.#reached : this.blocked])
      if (hosts && hosts.size < MOST_HOSTS) hosts.add(host);
    return permitted;
  }

  /** What the agent has not been told yet. Most programs show a refused HTTPS request as a bare 403. */
  news(): string | undefined {
    const untold = [...this.blocked].filter((host) => !this.#told.has(host));
    for (const host of untold) this.#told.add(host);
    return untold.length > 0 ? `${refusalOf(untold)} Do without it, or escalate and name it.` : undefined;
  }

  /** The hosts of the run that has ended. The job's next run starts with none. */
  settle(): { reached: string[]; blocked: string[] } {
    const hosts = { reached: [...this.#reached], blocked: [...this.blocked] };
    for (const set of [this.#reached, this.blocked, this.#told]) set.clear();
    return hosts;
  }
}
