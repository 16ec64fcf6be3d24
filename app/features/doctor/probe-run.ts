import { MINUTE } from "../../clock.ts";
import type { Config } from "../../engine/config.ts";
import { messageOf } from "../../errors.ts";
import type { RepoApi } from "../../github/app.ts";
import { isRefusal } from "../../github/errors.ts";
import {
  cancelWorkflowRun,
  dispatchJob,
  findWorkflowRun,
  readRunErrors,
  readWorkflowRun,
} from "../../github/workflow-runs.ts";
import type { Services } from "../../runtime/services.ts";
import { diagnoseProbe } from "./diagnose-probe.ts";
import type { Finding } from "./finding.ts";
import { addProbe, findProbe, keepResult, noteOnProbe, PROBE_MINUTES, PROBE_PREFIX, TRIAL_MINUTES } from "./probes.ts";

type Needs = Pick<Services, "db" | "settings" | "clock" | "defaultBranches" | "features">;

async function configOf({ defaultBranches }: Needs, api: RepoApi): Promise<Config | undefined> {
  const loaded = await defaultBranches.config(api, (await defaultBranches.read(api)).sha);
  return loaded.ok ? loaded.config : undefined;
}

/** Dispatches the repository's own workflow, once for each `name`. Returns the probe's id. */
export async function startProbe(
  needs: Needs,
  given: { api: RepoApi; name: string; thread?: number },
): Promise<string> {
  const { db, clock, defaultBranches } = needs;
  const { api, thread } = given;
  const id = PROBE_PREFIX + given.name;
  const inputs = { job: id, runner: (await configOf(needs, api))?.runner ?? "ubuntu-latest" };
  const ref = await defaultBranches.name(api);
  const probe = { id, repo_id: api.id, created_at: clock.now(), thread, address: needs.settings.publicUrl };
  if (!(await addProbe(db, probe))) return id;
  try {
    await noteOnProbe(db, id, { runId: (await dispatchJob(api, { ref, inputs }))?.id });
  } catch (error) {
    // With no answer the run may have begun all the same, and it is looked for by its name.
    if (isRefusal(error)) await noteOnProbe(db, id, { refusal: messageOf(error) });
  }
  return id;
}

/** Undefined while there is still hope. A run that is overdue is cancelled. */
export async function probeFindings(needs: Needs, api: RepoApi, id: string): Promise<Finding[] | undefined> {
  const started = await findProbe(needs.db, id);
  if (!started) return undefined;
  const runId = started.refusal ? undefined : (started.runId ?? (await findWorkflowRun(api, started))?.id);
  const conclusion = runId && (await readWorkflowRun(api, runId)).conclusion;
  // Read after the run's end, so that its report is not missed.
  const probe = (await findProbe(needs.db, id)) ?? started;
  const minutes = PROBE_MINUTES + (probe.keys ? TRIAL_MINUTES : 0);
  const overdue = needs.clock.now() - probe.created_at > minutes * MINUTE;
  const reported = probe.sample ? probe.trial : probe.keys;
  if (!reported && !probe.refusal && !conclusion && !overdue) return undefined;
  if (runId && !conclusion && !reported) await cancelWorkflowRun(api, runId);
  const errors = runId && conclusion && !probe.providers ? await readRunErrors(api, runId) : "";
  const config = await configOf(needs, api);
  const findings = diagnoseProbe({ probe, conclusion, errors, features: needs.features, config });
  await keepResult(needs.db, api.id, { address: probe.address, findings });
  return findings;
}
