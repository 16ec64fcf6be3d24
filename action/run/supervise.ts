import { Refused } from "../app-client.ts";
import { RunFailure } from "../failure.ts";
import { accountOfConfinement } from "../process/confine.ts";
import { abortAfter, scoped, within } from "../process/signals.ts";
import type { Assignment } from "../protocol/assignment.ts";
import type { Failure, Report } from "../protocol/messages.ts";
import { blobsOf } from "./blobs.ts";
import { explained } from "./causes.ts";
import type { ClaimedJob, Run } from "./context.ts";
import { Cancelled, Heartbeats } from "./heartbeats.ts";
import type { JobState } from "./job-state.ts";
import { type Outcome, performRun } from "./perform.ts";

const MESSAGE_CHARACTERS = 16_000;
const NOTE_CHARACTERS = 1000;
const MOST_NOTES = 20;
/** To read the change and save the session after the time limit. The App waits longer than this. */
const WIND_UP_MS = 3 * 60_000;

/** Carries an assignment out until it ends or something ends it. There is no report when the App cancelled it. */
export function supervise(job: ClaimedJob, kept: JobState, assignment: Assignment): Promise<Report | undefined> {
  const { app, log, secrets } = job;
  const { run: id, timeout_minutes, idle_seconds } = assignment;
  return scoped(job.interrupted, async (lifetime) => {
    const { signal } = lifetime;
    const timeout = new RunFailure("timeout", `The run was stopped at its time limit of ${timeout_minutes} minutes.`);
    const working = within(signal);
    abortAfter(working, timeout_minutes * 60_000, timeout);
    abortAfter(lifetime, timeout_minutes * 60_000 + WIND_UP_MS, timeout);
    const heartbeats = new Heartbeats({ app, run: id, lifetime, working });
    const notes = new Set<string>();
    let steppedUp = false;
    const run: Run = {
      ...job,
      assignment,
      kept,
      heartbeats,
      signal,
      blobs: blobsOf({ app, run: id, log, signal }),
      note(text) {
        const note = secrets.redact(text).slice(0, NOTE_CHARACTERS);
        if (!notes.has(note)) log.warning(note);
        notes.add(note);
      },
      stepUp() {
        steppedUp = true;
      },
    };

    let outcome: Outcome;
    try {
      outcome = await performRun(run);
      signal.throwIfAborted();
    } catch (error) {
      const cause: unknown = (signal.aborted ? signal : heartbeats.working).reason ?? error;
      if (cause instanceof Cancelled) return undefined;
      if (cause instanceof Refused) throw cause;
      const stopped = job.interrupted.aborted && !(cause instanceof RunFailure);
      const failure = stopped
        ? new RunFailure("agent", "The job was stopped before the run ended.")
        : explained(cause, kept.folders);
      outcome = { failure, changes: [] };
    }
    const confined = await accountOfConfinement({ asked: assignment.confinement !== undefined, secrets });
    const reported = {
      ...heartbeats.progress,
      confined,
      stepped_up: steppedUp,
      notes: [...notes].slice(0, MOST_NOTES),
    };
    if ("result" in outcome) return { ...reported, ...outcome, outcome: "finished", will_wait: idle_seconds > 0 };
    const { kind, message, retryAfterSeconds } = outcome.failure;
    const failure: Failure = {
      kind,
      message: secrets.redact(message).slice(0, MESSAGE_CHARACTERS),
      retry_after_seconds: retryAfterSeconds,
    };
    return { ...reported, outcome: "failed", failure, changes: outcome.changes, will_wait: false };
  });
}
