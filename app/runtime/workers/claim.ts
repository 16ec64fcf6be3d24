import type { Claim, Claimed } from "../../../action/protocol/messages.ts";
import { digest } from "../../digest.ts";
import { reachable } from "../../engine/casting.ts";
import { isActive } from "../../engine/run.ts";
import { castingProblem, configForTask } from "../../engine/stages.ts";
import { readWorkflowRun } from "../../github/workflow-runs.ts";
import { claimJob, endJob, findJob } from "../../store/jobs.ts";
import { loadLedger } from "../../store/ledger.ts";
import { repositoryOf } from "../../store/repositories.ts";
import { runsOfJob } from "../../store/runs.ts";
import { HttpError } from "../http.ts";
import type { Services } from "../services.ts";
import { type VerifyToken, wrongClaim } from "./caller.ts";
import { gatherFor, startRun } from "./start-run.ts";

const HEARTBEAT_SECONDS = 5;
const TOO_OLD =
  "The config asks for `confinement`, and this worker is too old to give it, so no agent was started. " +
  "Have .github/workflows/legion.yml call the App's own release.";

const KEYS_BY_NAME = "Keys are repository secrets, which .github/workflows/legion.yml passes on by name.";
const HOLDS_SECRETS =
  "A fork's code runs only in a job that holds no secret, and this job did not show that it holds none. " +
  "Have .github/workflows/legion.yml call the worker.yml of the App's own release.";

/** Swaps a job's OIDC token for its assignment. The agent can mint such tokens too, so only the first one counts. */
export async function claim(
  services: Services,
  given: Claim & { oidcToken: string; verify: VerifyToken },
): Promise<Claimed> {
  const { db, clock } = services;
  const claims = await given.verify(given.oidcToken, given.job);
  for (const feature of services.features) {
    const claimed = await feature.onClaim?.(services, { ...given, claims });
    if (claimed) return claimed;
  }
  const job = await findJob(db, given.job);
  if (!job) throw new HttpError(404, "Legion dispatched no such job. Workers cannot be started by hand.");
  const repo = await repositoryOf(db, job);
  const api = await services.github.repo(repo);
  const [run] = await runsOfJob(db, job.id);
  const expected = {
    repoId: repo.id,
    fullName: `${repo.owner}/${repo.name}`,
    legion: api.legion,
    runId: job.workflow_run_id,
  };
  const wrong = wrongClaim(claims, { ...expected, defaultBranch: await services.defaultBranches.name(api) });
  if (wrong || !run) throw new HttpError(403, `The OIDC token's ${wrong} is not that of the dispatched job.`);

  // Derived, not random, so that a retry with the same token is the same claim.
  const token = digest("job token", given.oidcToken);
  const taken = new HttpError(409, "Another run has claimed this job.");
  if (job.token_hash && job.token_hash !== digest(token)) throw taken;
  const answer = { token, heartbeat_seconds: HEARTBEAT_SECONDS };
  const loaded = await services.defaultBranches.config(api, run.trustedSha);
  if (!isActive(run) || !loaded.ok) return { ...answer, assignment: null, reason: "The work is no longer needed." };

  const { config } = loaded;
  const providers = reachable(config, given);
  const { features } = services;
  const own = configForTask(config, await loadLedger(db, job.task_id), features);
  // A proof needs no model.
  const lacking = run.request.role === "prover" ? undefined : castingProblem(own, features, providers);
  const unconfined = config.confinement && !given.confines ? TOO_OLD : undefined;
  const problem =
    unconfined ??
    (run.request.secretless && !given.secretless ? HOLDS_SECRETS : lacking && `${lacking}\n${KEYS_BY_NAME}`);
  const workflow_run_id = String(claims.run_id);
  const [url, gathered] = await Promise.all([
    job.url ?? readWorkflowRun(api, workflow_run_id).then((found) => found.url),
    problem ? {} : gatherFor(services, run),
  ]);
  const assignment = await db.transaction().execute(async (trx) => {
    const claim = { token_hash: digest(token), providers: JSON.stringify(providers), workflow_run_id, url };
    if (!(await claimJob(trx, job.id, { ...claim, billed_until: clock.now() }))) throw taken;
    if (!problem) return startRun({ ...services, db: trx }, { run, config, providers, gathered });
    await endJob(trx, { id: job.id, failure: { kind: "setup", message: problem }, now: clock.now() });
    return null;
  });
  if (problem) await services.wake([job.task_id]);
  return { ...answer, assignment, reason: problem };
}
