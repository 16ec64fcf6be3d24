import type { AgentEvent } from "../agents/agent.ts";
import type { Role } from "../protocol/results.ts";
import { isTestCommand, reportsFailure } from "./commands.ts";

const OPEN_CALLS = 200;

export type Call = Extract<AgentEvent, { type: "tool" }>;

/** A tool call together with its result. */
export interface Finished {
  type: "finished";
  call: Call;
  startedAt: number;
  failed: boolean;
  output: string;
  /** Set when the call ran tests. */
  tests: "passed" | "failed" | undefined;
}

/** What a detector sees. */
export type Activity =
  | Exclude<AgentEvent, { type: "tool-result" }>
  | Finished
  | { type: "tick"; toolRunning: boolean; changedLines: number | undefined };

export interface Alarm {
  /** What happened, for the agent, its successor and people alike. */
  saw: string;
  /** What the agent should do about it. */
  advice: string;
}

/** Having raised an alarm, a detector raises the next only on fresh evidence. */
export type Detector = (activity: Activity, now: number) => Alarm | undefined;

/** The work being watched. */
export interface Watched {
  role: Role;
  writes: boolean;
  planned: string[];
  converses: boolean;
  now: number;
}

export const testsPassed = (activity: Activity) => activity.type === "finished" && activity.tests === "passed";

export const editedPaths = (activity: Activity): string[] =>
  activity.type === "finished" && activity.call.kind === "edit" && !activity.failed ? (activity.call.paths ?? []) : [];

export const clip = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** Sets a command or a name apart from the watchdog's own words, on one line. */
export const quote = (text: string) => JSON.stringify(clip(text, 160));

/** Sets a key, and forgets the one set longest ago when the map is full. */
export function remember<Value>(map: Map<string, Value>, entry: [string, Value], limit: number): void {
  map.delete(entry[0]);
  map.set(...entry);
  const [oldest] = map.keys();
  if (map.size > limit && oldest !== undefined) map.delete(oldest);
}

/** Pairs each tool call with its result. */
export class Calls {
  readonly #open = new Map<string, { call: Call; startedAt: number }>();
  #doubted = false;
  #unreported: { since: number; sinceLastTick: boolean } | undefined;

  unreported(now: number): void {
    this.#unreported = { since: this.#unreported?.since ?? now, sinceLastTick: true };
  }

  /** Whether a tool is running. */
  tick(): boolean {
    if (this.#unreported?.sinceLastTick) this.#unreported.sinceLastTick = false;
    else this.#unreported = undefined;
    return this.#open.size > 0 || this.#unreported !== undefined;
  }

  /** The turn may be cut short, and then the open calls never finish. They count until the agent makes another. */
  doubt(): void {
    this.#doubted = true;
  }

  read(event: AgentEvent, now: number): Activity | undefined {
    if (event.type === "tool" && this.#doubted) {
      this.#open.clear();
      this.#doubted = false;
    }
    if (event.type === "tool") {
      remember(this.#open, [event.id, { call: event, startedAt: this.#unreported?.since ?? now }], OPEN_CALLS);
      this.#unreported = undefined;
    }
    if (event.type === "result" || event.type === "error") this.#open.clear();
    if (event.type !== "tool-result") return event;

    const open = this.#open.get(event.id);
    if (!open) return undefined;
    this.#open.delete(event.id);
    const { output } = event;
    if (!isTestCommand(open.call.command ?? "")) {
      return { type: "finished", ...open, failed: !event.ok, output, tests: undefined };
    }
    // `pytest | tail` exits with 0 whatever the tests did.
    const failed = !event.ok || reportsFailure(output);
    return { type: "finished", ...open, failed, output, tests: failed ? "failed" : "passed" };
  }
}
