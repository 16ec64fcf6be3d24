import { z } from "zod";

const count = (fallback: number, least = 1) => z.int().min(least).default(fallback);
const minutes = (fallback: number) => z.number().positive().default(fallback);

function settingsSchema({ strict }: { strict: boolean }) {
  const offOr = <Shape extends z.ZodRawShape>(shape: Shape) =>
    z.union([z.literal(false), strict ? z.strictObject(shape) : z.object(shape)]);

  // `nudges` is how many times a signal warns the agent before the watchdog restarts it.
  return offOr({
    idle: offOr({ minutes: minutes(10), nudges: count(1) }).prefault({}),
    repeated_failure: offOr({ times: count(4, 2), nudges: count(1) }).prefault({}),
    oscillation: offOr({ rounds: count(2, 2), nudges: count(1) }).prefault({}),
    replanning: offOr({ times: count(3), nudges: count(1) }).prefault({}),
    outside_plan: offOr({ files: count(8), nudges: count(2) }).prefault({}),
    swelling_diff: offOr({ lines: count(1500), lines_per_file: count(300, 0), nudges: count(2) }).prefault({}),
    unverified_success: offOr({ nudges: count(1) }).prefault({}),
    long_session: offOr({ minutes: minutes(30), tokens: count(150_000), nudges: count(1) }).prefault({}),
    context_limit: offOr({ percent: z.number().min(1).max(100).default(85), nudges: count(2) }).prefault({}),
    giving_up: offOr({ nudges: count(1) }).prefault({}),
    time_pressure: offOr({ nudges: count(2) }).prefault({}),
    trivial_tests: offOr({ nudges: count(1) }).prefault({}),
  });
}

/** The config's `watchdog` key. `false` turns off one signal, or all of them. */
export const WatchdogSettings = settingsSchema({ strict: true });
export type WatchdogSettings = z.infer<typeof WatchdogSettings>;

/** The same in an assignment, where a newer App may name signals and options that this action lacks. */
export const AssignedWatchdogSettings = settingsSchema({ strict: false });

export type Signal = keyof Exclude<WatchdogSettings, false>;
export type SignalSettings<S extends Signal> = Exclude<Exclude<WatchdogSettings, false>[S], false>;
