import type { Signal, SignalSettings, WatchdogSettings } from "../protocol/watchdog.ts";
import { type Activity, type Detector, testsPassed, type Watched } from "./activity.ts";
import { oscillation, repeatedFailure, replanning } from "./loops.ts";
import { outsidePlan, swellingDiff } from "./scope.ts";
import { contextLimit, idle, longSession } from "./stamina.ts";
import { trivialTests } from "./trivial-tests.ts";
import { givingUp, timePressure, unverifiedSuccess } from "./words.ts";

/** One signal, as it is watched in one session. */
export interface Watch {
  signal: Signal;
  detect: Detector;
  nudges: number;
  alarms: number;
  /** What shows that the agent has recovered, so that the next alarm is a first one again. */
  forgivenBy: ((activity: Activity) => boolean) | undefined;
}

const toolFinished = (activity: Activity) => activity.type === "finished";

export function startWatches(settings: WatchdogSettings, watched: Watched): Watch[] {
  if (settings === false) return [];
  const watch = <S extends Signal>(
    signal: S,
    own: (SignalSettings<S> & { nudges: number }) | false,
    create: (own: SignalSettings<S>, watched: Watched) => Detector,
    forgivenBy?: Watch["forgivenBy"],
  ): Watch[] => (own ? [{ signal, detect: create(own, watched), nudges: own.nudges, alarms: 0, forgivenBy }] : []);

  const { role, writes, converses } = watched;
  const builds = writes && role === "implementer";
  const changesCode = builds || (writes && role === "mediator");
  const when = (applies: boolean, ...watches: Watch[][]) => (applies ? watches.flat() : []);
  return [
    ...when(
      converses,
      watch("idle", settings.idle, idle, toolFinished),
      watch("replanning", settings.replanning, replanning, testsPassed),
      watch("long_session", settings.long_session, longSession, testsPassed),
      watch("context_limit", settings.context_limit, contextLimit, testsPassed),
      watch("giving_up", settings.giving_up, givingUp),
      watch("time_pressure", settings.time_pressure, timePressure),
    ),
    // For a tester, a failure that repeats is a finding.
    ...when(
      converses && changesCode,
      watch("oscillation", settings.oscillation, oscillation),
      watch("repeated_failure", settings.repeated_failure, repeatedFailure, testsPassed),
      watch("trivial_tests", settings.trivial_tests, trivialTests),
      watch("unverified_success", settings.unverified_success, unverifiedSuccess),
    ),
    // A mediator's diff holds all that it merged.
    ...when(converses && builds, watch("outside_plan", settings.outside_plan, outsidePlan)),
    ...when(builds, watch("swelling_diff", settings.swelling_diff, swellingDiff)),
  ];
}
