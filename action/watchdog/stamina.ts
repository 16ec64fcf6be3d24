import type { SignalSettings } from "../protocol/watchdog.ts";
import type { Detector, Watched } from "./activity.ts";

const MINUTE = 60_000;

export function idle({ minutes }: SignalSettings<"idle">, watched: Watched): Detector {
  let since: number | undefined = watched.now;
  return (activity, now) => {
    // The time between two turns is the action's, so the clock waits for the next tick.
    if (activity.type === "result" || activity.type === "error") since = undefined;
    else if (activity.type !== "tick" || activity.toolRunning || since === undefined) since = now;
    if (since === undefined || now - since < minutes * MINUTE) return;
    since = now;
    return {
      saw: `Nothing happened for ${minutes} minutes, and no tool was running.`,
      advice: "Nobody is about to answer you. Take the next step, hand back your result, or escalate.",
    };
  };
}

export function longSession({ minutes, tokens }: SignalSettings<"long_session">, watched: Watched): Detector {
  let since = watched.now;
  return (activity, now) => {
    if (activity.type === "finished" && activity.tests === "passed") since = now;
    // Waiting for a slow suite is not the agent's time.
    if (activity.type === "finished" && activity.tests === "failed") since += now - activity.startedAt;
    if (activity.type !== "usage" || (activity.contextTokens ?? 0) < tokens || now - since < minutes * MINUTE) return;
    since = now;
    return {
      saw: `The session holds ${activity.contextTokens} tokens, and ${minutes} minutes went by with no passing test run.`,
      advice: "Say what is done and what remains. Then finish the remaining parts one at a time, and begin no others.",
    };
  };
}

export function contextLimit({ percent }: SignalSettings<"context_limit">): Detector {
  let armed = true;
  return (activity) => {
    if (activity.type !== "usage" || !activity.contextTokens || !activity.contextLimit) return;
    const used = (100 * activity.contextTokens) / activity.contextLimit;
    // A compacted session passes through this band as it fills again. A sub-agent's small requests stay below it.
    if (used >= percent * 0.75 && used < percent) armed = true;
    if (!armed || used < percent) return;
    armed = false;
    return {
      saw: `The session's context is ${Math.round(used)}% full.`,
      advice:
        "Write down what is done, what remains and what you have ruled out, so that it survives compaction. Read " +
        "parts of files and keep command output short. This is no reason to hurry or to leave work out.",
    };
  };
}
