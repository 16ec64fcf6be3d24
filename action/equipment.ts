import type { McpServer } from "./agents/agent.ts";
import type { Environment } from "./environment.ts";
import type { Inputs } from "./inputs.ts";
import type { Log } from "./log.ts";
import { type Assignment, callsTools } from "./protocol/assignment.ts";
import type { Blobs } from "./run/blobs.ts";
import type { Secrets } from "./secrets.ts";
import type { Tool } from "./tools/tool.ts";
import type { Baseline } from "./workspace/changes.ts";
import type { Repository } from "./workspace/checkout.ts";

/** A part of the prompt. Its text is trusted: fence anything else with `untrusted`. */
export type Section = [title: string, markdown: string];

export interface RunSetting {
  assignment: Assignment;
  /** Checked out, and not yet set up. */
  repository: Repository;
  /** The run's own, outside the workspace. */
  folder: string;
  /** No agent and none of the repository's code has run in this job, and no heartbeat has been sent. */
  pristine: boolean;
  inputs: Inputs;
  blobs: Blobs;
  log: Log;
  secrets: Secrets;
  /** Tells the people who read about this run. */
  note(text: string): void;
  /** Aborted when the run is over. */
  signal: AbortSignal;
}

/** What a feature adds to a run. A `command` agent gets no tools or servers. */
export interface Equipment {
  tools?: Tool[];
  servers?: McpServer[];
  sections?: Section[];
  /** Folders outside the workspace that the agent may read. */
  readable?: string[];
  /** More for the file that a `command` agent reads. */
  fields?: Record<string, unknown>;
  /** Called after set-up and before an agent's first turn. Gives the environment that the agent gets in place of `env`. */
  ready?(given: { env: Environment; baseline: Baseline }): Promise<Environment>;
  /**
   * Gives the result to report in place of the agent's valid one; it is not called for an escalation. The change has
   * been read by then, and set-up's services still run. `env` is the agent's.
   */
  finish?(result: unknown, given: { env: Environment }): Promise<unknown>;
}

/** Called after the checkout and before set-up. What it throws fails the run. */
export type Equip = (setting: RunSetting) => Promise<Equipment>;

/** Each is loaded only by a run that wants it, so the others start no slower. */
const EQUIPMENT: { wanted(assignment: Assignment): boolean; load(): Promise<{ equip: Equip }> }[] = [
  { wanted: ({ conversation }) => conversation !== undefined, load: () => import("./conversation/equip.ts") },
  { wanted: ({ confinement }) => confinement !== undefined, load: () => import("./confinement/equip.ts") },
  { wanted: ({ earlier }) => earlier.length > 0, load: () => import("./tools/handoffs.ts") },
  {
    wanted: (assignment) => assignment.mcp_servers !== undefined && callsTools(assignment),
    load: () => import("./tools/team-servers.ts"),
  },
  {
    wanted: ({ role, skills, brief }) =>
      role === "tester" || (role !== "prover" && [...skills, brief.skill].includes("testing-e2e")),
    load: () => import("./e2e/equip.ts"),
  },
  {
    wanted: (assignment) =>
      assignment.codebase !== undefined &&
      (callsTools(assignment) ||
        ["architect", "planner", "critic", "implementer", "reviewer", "retro"].includes(assignment.role)),
    load: () => import("./codebase/worker/equip.ts"),
  },
];

export async function equip(setting: RunSetting): Promise<Equipment[]> {
  const wanted = EQUIPMENT.filter((entry) => entry.wanted(setting.assignment));
  return Promise.all(wanted.map(async ({ load }) => (await load()).equip(setting)));
}
