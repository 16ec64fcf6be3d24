import { z } from "zod";
import type { SignalSettings } from "../protocol/watchdog.ts";
import { type Detector, quote, remember, testsPassed } from "./activity.ts";
import { digest, failingTests, fingerprint, isPolling, runsCode } from "./commands.ts";

const COMMANDS = 50;
const NAMES = 50;

export function repeatedFailure({ times }: SignalSettings<"repeated_failure">): Detector {
  const streaks = new Map<string, { print: string; length: number }>();
  return (activity) => {
    if (testsPassed(activity)) streaks.clear();
    if (activity.type !== "finished") return;
    const { call, failed, output } = activity;
    if (!call.command || !runsCode(call.command) || isPolling(call.command)) return;

    const key = digest(call.command);
    const last = streaks.get(key);
    streaks.delete(key);
    // Without output, two failures cannot be told apart.
    if (!failed || !output.trim()) return;
    const print = fingerprint(output);
    const length = last?.print === print ? last.length + 1 : 1;
    if (length < times) return void remember(streaks, [key, { print, length }], COMMANDS);
    return {
      saw: `${quote(call.command)} failed in the same way ${times} times running.`,
      advice:
        "Stop editing. Read the whole error, say what your attempts have ruled out, and check one new explanation " +
        "with a small experiment. If the failure was there before your change, say so and go on.",
    };
  };
}

export function oscillation({ rounds }: SignalSettings<"oscillation">): Detector {
  // By command: running two failing tests one after the other is not breaking them in turn.
  const swings = new Map<string, { last: string[]; before: string[]; length: number }>();
  return (activity) => {
    if (activity.type !== "finished" || !activity.tests) return;
    const key = digest(activity.call.command ?? "");
    const failing = failingTests(activity.output).slice(0, NAMES);
    const { last, before, length } = swings.get(key) ?? { last: [], before: [], length: 0 };
    if (failing.length === 0) return void swings.delete(key);
    if (failing.join() === last.join()) return;

    const swapped = last.length > 0 && !failing.some((name) => last.includes(name));
    const returned = failing.join() === before.join();
    const next = swapped ? (returned ? length + 1 : 2) : 1;
    if (next < rounds * 2) return void remember(swings, [key, { last: failing, before: last, length: next }], COMMANDS);
    swings.delete(key);
    return {
      saw: `${quote(last.join(", "))} and ${quote(failing.join(", "))} were broken in turn, ${rounds} times each.`,
      advice:
        "Each fix undoes the other. Read both tests together and find the one rule that satisfies both. If they " +
        "contradict each other, the requirements decide which is right; escalate if they do not.",
    };
  };
}

const Item = z.record(z.string(), z.unknown()).transform((item) => ({
  text: String(item.content ?? item.step ?? item.text ?? item.description ?? item.title ?? "").slice(0, 200),
  done: item.status === "completed" || item.completed === true,
}));

/** The to-do list in a planning tool's input. Each CLI has its own names for the list and for an item's text. */
export function planItems(input: unknown): z.infer<typeof Item>[] {
  const list = Object.values(z.record(z.string(), z.unknown()).safeParse(input).data ?? {}).find(Array.isArray);
  return (z.array(Item).safeParse(list?.slice(0, NAMES)).data ?? []).filter(({ text }) => text);
}

export function replanning({ times }: SignalSettings<"replanning">): Detector {
  let unfinished: string[] = [];
  let rewrites = 0;
  return (activity) => {
    if (testsPassed(activity)) rewrites = 0;
    if (activity.type !== "tool" || activity.kind !== "plan") return;
    const items = planItems(activity.input);
    if (items.length === 0) return;

    // Ticking items off and adding new ones is how a plan is meant to be used.
    const dropped = unfinished.filter((text) => !items.some((item) => item.text === text));
    if (items.some(({ text, done }) => done && unfinished.includes(text))) rewrites = 0;
    else if (dropped.length >= 2 && dropped.length > unfinished.length / 2) rewrites += 1;
    unfinished = items.filter(({ done }) => !done).map(({ text }) => text);
    if (rewrites < times) return;
    rewrites = 0;
    return {
      saw: `The plan was rewritten ${times} times, with no step finished in between.`,
      advice: "Keep the present plan. Take its smallest step through to its end before you change the plan again.",
    };
  };
}
