import type { Agent } from "../../action/protocol/assignment.ts";
import type { Confined } from "../../action/protocol/confinement.ts";
import type { Failure } from "../../action/protocol/messages.ts";
import type { Escalation, Role } from "../../action/protocol/results.ts";

/** Who should do a run. The agent itself is chosen once the runner's keys are known. */
export interface Seat {
  role: Role;
  agent?: string;
  focus?: string;
  /** Families to stay clear of, where the config leaves a choice. */
  avoid?: string[];
  /** The work has failed repeatedly, and calls for the strongest tier. */
  stepUp?: boolean;
}

export interface RunRequest extends Seat {
  /** Names what the run is given. Runs of one step with the same key are attempts at the same thing. */
  key: string;
  /** Of the handoffs that the key names. */
  revisions?: [handoff: string, revision: string][];
  handoffs: Record<string, unknown>;
  feedback: string[];
  /** How many of the returns to its step this run answers. */
  returns: number;
  writes?: "anywhere" | "lessons";
  /** Where `lessons` go. Absent, it is the default folder. */
  lessonsFolder?: string;
  mustChange?: boolean;
  /** A title that is none of these counts as a change, since a check may have refused the title alone. */
  oldTitles?: string[];
  /** The result holds only for the commit that the run saw, and for those it carries over to. */
  judgesHead?: boolean;
  /** The run executes none of the repository's code. */
  readOnly?: boolean;
  /** It executes a stranger's code, so its job is given no secret at all. */
  secretless?: boolean;
  /** The step's own settings, which reach the action as `assignment.brief`. */
  brief?: Record<string, unknown>;
  skills?: string[];
  /** The run continues the last session of this role, if the same agent had one. */
  resumes?: Role;
  /** A commit of the base to merge in. The run's changes then land as a merge commit. */
  merge?: string;
  /** Absent for the default runner. With `fallbackMinutes`, the default takes over if this one does not start by then. */
  runner?: { label: string; fallbackMinutes?: number };
}

export type RunStatus = "queued" | "dispatched" | "running" | "succeeded" | "failed" | "escalated" | "cancelled";

export interface RunFailure {
  /** `crash`: the job ended or vanished with no report. `overtaken`: a person changed the same files meanwhile. */
  kind: Failure["kind"] | "crash" | "overtaken" | "no-runner";
  message: string;
  /** When it failed, on the uptime clock, and how long the provider asked Legion to wait. */
  at?: number;
  retry_after_seconds?: number;
}

export interface Run<Result = unknown> {
  id: string;
  step: string;
  request: RunRequest;
  /** How many times a person had said `/legion retry` when it was asked for. */
  epoch: number;
  sha: string;
  trustedSha: string;
  status: RunStatus;
  /** Absent for a run that involves no model, and until the runner's keys are known. */
  agent?: Agent;
  result: Result;
  escalation?: Escalation;
  failure?: RunFailure;
  changedFiles: number;
  /** The stronger agent that took over on the way. */
  takenOverBy?: Agent;
  notes?: string[];
  /** As its worker reported it. */
  confined?: Confined;
  /** Its edits that the App may not make. */
  forPerson?: { paths: string[]; patch: string };
  /** The keys of the commands whose words it was given. */
  told?: string[];
  costUsd: number;
  /** The models whose price was guessed. */
  estimated?: string[];
  /** The Actions run that carries it out. */
  url?: string;
}

export const ACTIVE_STATUSES = ["queued", "dispatched", "running"] as const;

export function isActive(run: { status: RunStatus }): boolean {
  return ACTIVE_STATUSES.some((status) => status === run.status);
}
