import { type Agent, Assignment } from "../../action/protocol/assignment.ts";
import type { Config } from "../config/schema.ts";
import type { StoredRun } from "../store/runs.ts";

export function assignmentFor(run: StoredRun, agent: Agent, config: Config): Assignment {
  const { request } = run;
  return Assignment.parse({
    run: run.id,
    step: run.step,
    role: request.role,
    agent,
    issue: run.issue,
    handoffs: request.handoffs,
    feedback: request.feedback,
    focus: request.focus,
    checkout: { sha: run.sha, trusted: run.trustedSha },
    writes: request.writes !== undefined,
    setup: request.readOnly
      ? undefined
      : { commands: config.setup, env: config.setup_env, secrets: config.setup_secrets },
    env: config.env,
    timeout_minutes: config.limits.run_minutes,
    brief: request.brief,
    skills: request.skills,
  });
}
