import type { Adapter } from "../agents/agent.ts";
import type { AppLink } from "../app-client.ts";
import type { Inputs } from "../inputs.ts";
import type { Log } from "../log.ts";
import type { Assignment } from "../protocol/assignment.ts";
import type { Secrets } from "../secrets.ts";
import type { Blobs } from "./blobs.ts";
import type { Heartbeats } from "./heartbeats.ts";
import type { JobState } from "./job-state.ts";

export interface Job {
  inputs: Inputs;
  secrets: Secrets;
  log: Log;
  prepareAgent: Adapter;
  /** Aborted when the runner stops the job. */
  interrupted: AbortSignal;
}

export interface ClaimedJob extends Job {
  app: AppLink;
}

export interface Run extends ClaimedJob {
  assignment: Assignment;
  kept: JobState;
  heartbeats: Heartbeats;
  blobs: Blobs;
  /** Tells the people who read about this run. */
  note(text: string): void;
  /** Records that the stronger helper has taken over. */
  stepUp(): void;
  /** Aborted when the run is over, however it ends. That ends every process that it started, but for set-up's. */
  signal: AbortSignal;
}
