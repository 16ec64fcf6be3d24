import type { AgentEvent } from "../agents/agent.ts";
import type { Escalation } from "../protocol/results.ts";
import type { WatchdogSettings } from "../protocol/watchdog.ts";
import { type Activity, type Alarm, Calls, type Watched } from "./activity.ts";
import { Journal } from "./journal.ts";
import { startWatches, type Watch } from "./signals.ts";

export type Intervention =
  | { do: "nudge"; signal: string; text: string }
  | { do: "restart"; signal: string; handoff: string }
  | { do: "escalate"; signal: string; escalation: Escalation };

interface Given extends Watched {
  settings: WatchdogSettings;
  canStepUp: boolean;
}

/**
 * Watches one run, across its turns and its one restart. It does no I/O, and times are milliseconds. What it writes
 * quotes the agent's commands and their output, so the caller redacts secrets from each event first.
 */
export class Watchdog {
  readonly #given: Given;
  readonly #journal = new Journal();
  #calls = new Calls();
  #watches: Watch[];
  #restarted = false;

  constructor(given: Given) {
    this.#given = given;
    this.#watches = startWatches(given.settings, given);
  }

  observe(event: AgentEvent, now: number): Intervention | undefined {
    const activity = this.#calls.read(event, now);
    return activity && this.#judge(activity, now);
  }

  /** Say this before a tick, if a tool is running that the CLI will report only when it ends. */
  unreportedTool(now: number): void {
    this.#calls.unreported(now);
  }

  tick(now: number, workspace: { changedLines: number } | undefined): Intervention | undefined {
    return this.#judge({ type: "tick", toolRunning: this.#calls.tick(), changedLines: workspace?.changedLines }, now);
  }

  #judge(activity: Activity, now: number): Intervention | undefined {
    this.#journal.record(activity);
    // Every detector sees every activity, though only the first alarm is acted on.
    const [first] = this.#watches.flatMap((watch) => {
      if (watch.forgivenBy?.(activity)) watch.alarms = 0;
      const alarm = watch.detect(activity, now);
      return alarm ? [{ watch, alarm }] : [];
    });
    if (!first) return undefined;

    const { watch, alarm } = first;
    watch.alarms += 1;
    if (watch.alarms <= watch.nudges) {
      this.#journal.warned(alarm);
      this.#calls.doubt();
      return { do: "nudge", signal: watch.signal, text: `Legion's watchdog: ${alarm.saw} ${alarm.advice}` };
    }
    // Finished work is never thrown away: the gates will judge it.
    return activity.type === "result" ? undefined : this.#stop(watch.signal, alarm, now);
  }

  #stop(signal: string, alarm: Alarm, now: number): Intervention {
    if (this.#restarted || !this.#given.canStepUp) {
      this.#watches = [];
      return { do: "escalate", signal, escalation: this.#journal.escalation(alarm, { restarted: this.#restarted }) };
    }
    this.#restarted = true;
    this.#calls = new Calls();
    this.#watches = startWatches(this.#given.settings, { ...this.#given, now });
    return { do: "restart", signal, handoff: this.#journal.handoff(alarm) };
  }
}
