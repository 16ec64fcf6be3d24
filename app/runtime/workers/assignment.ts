import { Assignment } from "../../../action/protocol/assignment.ts";
import { isInterruption } from "../../../action/protocol/messages.ts";
import type { Provider } from "../../../action/protocol/providers.ts";
import { Plan, Requirements } from "../../../action/protocol/results.ts";
import { cast, helpersOf } from "../../engine/casting.ts";
import type { Config } from "../../engine/config.ts";
import { waitsAfter } from "../../engine/job-sharing.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import type { StoredRun } from "../../store/runs.ts";
import type { AttemptNote } from "./earlier-attempts.ts";

/** What people have said for a worker, and no run that succeeded has heard. A judge hears only answers to its own escalation. */
export function messagesFor(run: StoredRun, { runs, ledger }: { runs: StoredRun[]; ledger: Entry[] }) {
  const heard = runs.filter(({ id, status }) => id === run.id || status === "succeeded").flatMap(({ told }) => told);
  const names = run.request.readOnly ? ["answer"] : ["answer", "steer"];
  return entries(ledger, "command")
    .filter(
      ({ key, name }) =>
        names.includes(name) && !heard.includes(key) && !["prover", "oracle"].includes(run.request.role),
    )
    .map(({ key, name, by, argument }) => ({
      id: key,
      text: `${by} ${name === "answer" ? "answered" : "says"}: ${argument}`,
    }));
}

export function assignmentFor(
  run: StoredRun,
  given: { config: Config; providers: Provider[]; runs: StoredRun[]; messages: string[]; notes: AttemptNote[] },
): Assignment {
  const { config, providers, runs, messages, notes } = given;
  const { request } = run;
  const agent = cast(config, providers, request);
  const tidy = request.writes && config.tidy;
  // A crashed run saved nothing. One that was interrupted before its model answered may not even hold its prompt.
  const saved = runs.filter(({ status, failure, costUsd, changedFiles }) =>
    failure ? isInterruption(failure) && costUsd + changedFiles > 0 : status === "succeeded" || status === "escalated",
  );
  const resumed = saved.findLast(
    (earlier) => earlier.request.role === request.resumes && !earlier.request.brief?.skill,
  );
  return Assignment.parse({
    run: run.id,
    step: run.step,
    role: request.role,
    agent,
    issue: run.issue,
    handoffs: { ...request.handoffs, ...(notes.length > 0 && { earlier_attempts: notes }) },
    feedback: [...request.feedback, ...messages],
    focus: request.focus,
    checkout: {
      sha: run.sha,
      trusted: run.trustedSha,
      base: run.baseSha,
      merge: request.merge,
      takes_incoming: request.merge ? true : undefined,
    },
    writes: request.writes !== undefined,
    setup: request.readOnly
      ? undefined
      : { commands: config.setup, env: config.setup_env, secrets: request.secretless ? [] : config.setup_secrets },
    secretless: request.secretless,
    env: config.env,
    confinement: config.confinement && {
      ...config.confinement,
      sources: Object.assign({}, ...runs.map(({ confined }) => confined?.sources)),
    },
    timeout_minutes: config.limits.run_minutes,
    brief: request.brief,
    skills: request.skills,
    planned: plannedFiles(request.handoffs),
    resume: resumed && (resumed.takenOverBy ?? resumed.agent)?.name === agent?.name ? resumed.id : undefined,
    earlier: request.readOnly || !agent ? [] : earlierRuns(runs),
    helpers: agent && helpersOf(agent, config, providers),
    tidy: tidy ? { fixers: tidy === true ? undefined : tidy } : undefined,
    watchdog: config.watchdog,
    e2e: config.e2e,
    codebase: { ...config.codebase, helped: {} },
    prices: config.prices,
    idle_seconds: waitsAfter(request, config) ? config.limits.worker_idle_retire_seconds : 0,
  });
}

function plannedFiles(handoffs: Record<string, unknown>): string[] {
  const planned = Plan.safeParse(handoffs.plan).data?.steps.flatMap((step) => step.files);
  return [...new Set(planned ?? Requirements.safeParse(handoffs.requirements).data?.files)];
}

function earlierRuns(runs: StoredRun[]): Assignment["earlier"] {
  return runs.flatMap(({ id, step, request, agent, takenOverBy, result, status }) =>
    status === "succeeded" && agent ? [{ run: id, step, role: request.role, agent: takenOverBy ?? agent, result }] : [],
  );
}
