import type { JWTPayload } from "jose";
import { Assignment } from "../../../action/protocol/assignment.ts";
import { type Claim, type Claimed, ProbeReport } from "../../../action/protocol/messages.ts";
import type { Suite } from "../../../action/protocol/proof.ts";
import type { Provider } from "../../../action/protocol/providers.ts";
import { digest } from "../../digest.ts";
import { availableAgents, missingKey, reachable } from "../../engine/casting.ts";
import type { Config } from "../../engine/config.ts";
import { firstOf } from "../../engine/step.ts";
import type { RepoApi } from "../../github/app.ts";
import { type Call, HttpError, readJson } from "../../runtime/http.ts";
import type { Services } from "../../runtime/services.ts";
import { bearer, wrongClaim } from "../../runtime/workers/caller.ts";
import { repositoryOf } from "../../store/repositories.ts";
import { findProbe, noteOnProbe, TRIAL_MINUTES } from "./probes.ts";

/** A report holds 64 proofs. */
const MOST_AGENTS = 32;
const REPORT_BYTES = 1024 * 1024;

/** Holds a probe's token to the same checks as any job's. No agent runs in it, and no code but the default branch's. */
export async function claimProbe(
  services: Services,
  given: Claim & { oidcToken: string; claims: JWTPayload },
): Promise<Claimed> {
  const { db, github, defaultBranches } = services;
  const probe = await findProbe(db, given.job);
  if (!probe) throw new HttpError(404, "Nobody is waiting for that probe. Ask the doctor again.");
  const repo = await repositoryOf(db, probe);
  const api = await github.repo(repo);
  const { defaultBranch, sha } = await defaultBranches.read(api);
  const names = { repoId: repo.id, fullName: `${repo.owner}/${repo.name}`, legion: api.legion };
  const wrong = wrongClaim(given.claims, { ...names, defaultBranch, runId: probe.runId ?? null });
  if (wrong) {
    // Anyone's run can mint a token for this audience. Only the probe's own may speak for it.
    if (given.claims.run_id === probe.runId) await noteOnProbe(db, probe.id, { wrongClaim: wrong });
    throw new HttpError(403, `The OIDC token's ${wrong} is not that of the dispatched job.`);
  }

  const token = digest("probe token", given.oidcToken);
  const loaded = await defaultBranches.config(api, sha);
  const config = loaded.ok ? loaded.config : undefined;
  const providers = reachable(config, given);
  const claim = { tokenHash: digest(token), providers, runId: String(given.claims.run_id) };
  if ((await noteOnProbe(db, probe.id, claim))?.tokenHash !== claim.tokenHash)
    throw new HttpError(409, "Another run has claimed this job.");
  const trial = loaded.ok ? await planTrial(services, api, { id: probe.id, sha, config: loaded.config }) : undefined;
  const reason = "This is the doctor's probe.";
  return { token, heartbeat_seconds: 0, assignment: null, reason, probe: { ...waysIn(config, providers), trial } };
}

/** A key is proved by listing models. An agent at a host, or at a server with no key, is proved by asking its model. */
function waysIn(config: Config | undefined, providers: Provider[]) {
  const all = config ? availableAgents(config, providers) : [];
  const gateways = new Set(all.flatMap(({ base_url, keyless }) => (base_url && !keyless ? [base_url] : [])));
  const agents = all.filter((agent) => (agent.provider || agent.keyless) && !missingKey(agent, providers));
  return { gateways: [...gateways], accounts: config?.providers, agents: agents.slice(0, MOST_AGENTS) };
}

async function planTrial({ db, features }: Services, api: RepoApi, given: { id: string; sha: string; config: Config }) {
  const { data } = await api.octokit.rest.git.getTree({ ...api.repo, tree_sha: given.sha, recursive: "1" });
  const paths = data.tree.filter(({ mode }) => mode.startsWith("100")).map(({ path }) => path);
  const sample = firstOf(features, (feature) => feature.sampleTests?.(paths, given.config));
  const { suites = [], found = 0, timeout_minutes = TRIAL_MINUTES } = sample ?? {};
  await noteOnProbe(db, given.id, { sample: { suites: suites.map(({ tests }) => tests.length), found } });
  return trialAssignment({ ...given, suites, timeout_minutes });
}

export async function reportProbe({ db }: Services, request: Call): Promise<object> {
  const tokenHash = digest(bearer(request));
  const { job, keys, trial } = await readJson(request, ProbeReport, REPORT_BYTES);
  if ((await findProbe(db, job))?.tokenHash !== tokenHash) throw new HttpError(401, "That is no probe's token.");
  await noteOnProbe(db, job, { keys, trial });
  return {};
}

/** A prover's work on the default branch itself, with nothing to revert. */
function trialAssignment(given: {
  id: string;
  sha: string;
  config: Config;
  suites: Suite[];
  timeout_minutes: number;
}): Assignment {
  const { id, sha, config, suites, timeout_minutes } = given;
  return Assignment.parse({
    run: id,
    step: "doctor",
    role: "prover",
    issue: { key: id, title: "", body: "", url: "" },
    handoffs: {},
    feedback: [],
    checkout: { sha, trusted: sha },
    writes: false,
    setup: { commands: config.setup, env: config.setup_env, secrets: config.setup_secrets },
    env: config.env,
    confinement: config.confinement,
    timeout_minutes: Math.min(config.limits.run_minutes, TRIAL_MINUTES),
    brief: { suites, revert: [], timeout_minutes },
  });
}
