import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { agentEnvironment } from "./environment.ts";
import { RunFailure } from "./failure.ts";
import { canConfine } from "./process/confine.ts";
import { abortAfter, scoped } from "./process/signals.ts";
import { runSuite } from "./proof/run-tests.ts";
import type { Assignment } from "./protocol/assignment.ts";
import type { Trial } from "./protocol/messages.ts";
import { ProofBrief } from "./protocol/proof.ts";
import { explained } from "./run/causes.ts";
import type { Job } from "./run/context.ts";
import { JobState } from "./run/job-state.ts";

const MESSAGE_CHARACTERS = 8000;

/** For the doctor: checks the default branch out, sets it up and runs its tests, all as a prover's run would. */
export async function tryProject(job: Job, assignment: Assignment): Promise<Trial> {
  const { inputs, log, secrets, interrupted } = job;
  const { suites, timeout_minutes } = ProofBrief.parse(assignment.brief);
  const trial: Trial = { tests: [], confines: assignment.confinement !== undefined || (await canConfine(log)) };
  const kept = await JobState.open(inputs.temp);
  await scoped(interrupted, async (scope) => {
    const { signal } = scope;
    const minutes = assignment.timeout_minutes;
    abortAfter(scope, minutes * 60_000, new RunFailure("timeout", `Set-up had not ended after ${minutes} minutes.`));
    const deadline = Date.now() + minutes * 60_000;
    try {
      const run = { ...job, assignment, signal, heartbeats: { working: signal } };
      const { exported } = await kept.setUp(run, await kept.checkOut(run));
      const home = join(await kept.newFolder(), "home");
      await mkdir(home);
      const env = agentEnvironment({ assignment, exported, workspace: inputs.workspace, home });
      for (const suite of suites) {
        // A suite that runs out of time is reported as that, and those after it as not tried.
        const timeoutMs = Math.min(timeout_minutes * 60_000, deadline - Date.now());
        if (timeoutMs <= 0) break;
        const bench = { workspace: inputs.workspace, env, log, signal: interrupted, timeoutMs };
        trial.tests.push((await log.group("The tests", () => runSuite(suite, bench))).run);
      }
    } catch (error) {
      interrupted.throwIfAborted();
      const { message } = explained(signal.reason ?? error, kept.folders);
      trial.failure = secrets.redact(message).slice(0, MESSAGE_CHARACTERS);
    } finally {
      await kept.close();
    }
  });
  return trial;
}
