import type { Role } from "../../action/protocol/results.ts";
import type { Config } from "./config.ts";
import type { RunRequest } from "./run.ts";

// An agent can leave anything behind in its job. So only those who make a task's change share one, and whoever judges
// their work gets a job of its own.

const PREPARING: Role[] = ["architect", "planner"];
const BUILDING: Role[] = ["implementer", "retro"];

/** Whether the job stays for another run. `setup` may need to run again, and its secrets are not for a used job. */
export function waitsAfter({ role }: RunRequest, config: Config): boolean {
  return BUILDING.includes(role) || (PREPARING.includes(role) && config.setup_secrets.length === 0);
}

/** Requirements and plans bind the implementer, so neither is written where it has been. */
export function mayFollow(next: RunRequest, before: RunRequest[]): boolean {
  if (before.some(({ runner }) => runner?.label !== next.runner?.label)) return false;
  if (PREPARING.includes(next.role)) return before.every(({ role }) => PREPARING.includes(role));
  return next.role === "retro" || next.resumes === "implementer";
}
