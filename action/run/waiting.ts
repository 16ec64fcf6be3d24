import { setTimeout as sleep } from "node:timers/promises";
import { post, Refused, routeOf } from "../app-client.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { Next } from "../protocol/messages.ts";
import type { ClaimedJob } from "./context.ts";

/** The App holds a request for up to 20 seconds. */
const TIMEOUT_MS = 30_000;
const RETRY_MS = 1000;
/** Keeps an App that answers at once from being asked in a tight loop. */
const SHORTEST_POLL_MS = 100;

/** Waits for the job's next assignment. Undefined when the job is to retire. */
export async function nextAssignment(job: ClaimedJob, seconds: number): Promise<Assignment | undefined> {
  const { app, log, interrupted: signal } = job;
  const retire = (why: string) => void log.line(`This job retires: ${why}`);
  const deadline = Date.now() + seconds * 1000;
  log.line(`Waiting up to ${seconds} seconds for the next assignment.`);
  // A request is never cut short at the deadline, because its answer may be an assignment that is already this job's.
  while (Date.now() < deadline && !signal.aborted) {
    let again = Date.now() + SHORTEST_POLL_MS;
    try {
      const next = Next.parse(await post({ ...routeOf(app, "next"), body: {}, timeoutMs: TIMEOUT_MS, signal }));
      if (next.assignment) return next.assignment;
      if (next.retire !== undefined) return retire(next.retire);
    } catch (error) {
      if (error instanceof Refused) return retire(error.message);
      again = Date.now() + RETRY_MS;
    }
    await sleep(Math.max(0, Math.min(again, deadline) - Date.now()), undefined, { signal }).catch(() => undefined);
  }
  return retire(signal.aborted ? "it was stopped." : "no assignment came in time.");
}
