import { getIDToken } from "@actions/core";
import { postPatiently } from "./app-client.ts";
import { audienceFor, type Claim, Claimed, type ProbeReport, ROUTES, SECRETLESS } from "./protocol/messages.ts";
import { PROVIDER_KEYS, PROVIDERS } from "./protocol/providers.ts";
import { workThrough } from "./run/assignments.ts";
import type { Job } from "./run/context.ts";

const CLAIM_TIMEOUT_MS = 30_000;

/** Claims the job, and carries out its runs. Throws if one failed. */
export async function runJob(job: Job): Promise<void> {
  const { inputs, log } = job;
  for (const provider of PROVIDERS) log.mask(PROVIDER_KEYS[provider], inputs.keys[provider] ?? "");
  log.mask("GITHUB_TOKEN", inputs.githubToken);
  for (const name of ["ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_RUNTIME_TOKEN"]) {
    log.mask(name, process.env[name] ?? "");
  }

  const { token, heartbeat_seconds, assignment, reason, probe } = await claim(job);
  log.mask("the job's token", token);
  const app = { url: inputs.appUrl, token, heartbeatMs: heartbeat_seconds * 1000 };
  if (assignment) await workThrough({ ...job, app }, assignment);
  else if (probe) await answerProbe(job, token, probe);
  else log.line(`There is nothing to do: ${reason ?? "the App gave no assignment."}`);
}

async function claim({ inputs, log, interrupted }: Job): Promise<Claimed> {
  if (!process.env.ACTIONS_ID_TOKEN_REQUEST_URL) {
    throw new Error("This job has no OIDC token. Grant it `id-token: write` in .github/workflows/legion.yml.");
  }
  const token = await getIDToken(audienceFor(inputs.job));
  log.mask("the OIDC token", token);
  const body: Claim = {
    confines: true,
    job: inputs.job,
    providers: PROVIDERS.filter((provider) => inputs.keys[provider]),
    federates: true,
  };
  if (inputs.job.startsWith(SECRETLESS)) body.secretless = body.providers.length === 0 && !inputs.setupSecrets;
  const url = inputs.appUrl + ROUTES.claim;
  const answer = await postPatiently({ url, token, body, timeoutMs: CLAIM_TIMEOUT_MS, signal: interrupted }, log);
  const claimed = Claimed.safeParse(answer);
  if (claimed.success) return claimed.data;
  throw new Error(
    `The answer from ${url} is not an assignment. Check app-url, and that the caller workflow names the App's release.`,
  );
}

/** The keys are reported first, so that a set-up that brings the job down does not take their outcome with it. */
async function answerProbe(job: Job, token: string, probe: NonNullable<Claimed["probe"]>): Promise<void> {
  const { inputs, log, interrupted: signal } = job;
  const url = inputs.appUrl + ROUTES.probe;
  const report = (body: ProbeReport) => postPatiently({ url, token, body, timeoutMs: CLAIM_TIMEOUT_MS, signal }, log);
  const { proveKeys } = await import("./probe.ts");
  const keys = await proveKeys(job, probe);
  await report({ job: inputs.job, keys });
  if (!probe.trial) return;
  const { tryProject } = await import("./trial.ts");
  await report({ job: inputs.job, keys, trial: await tryProject(job, probe.trial) });
}
