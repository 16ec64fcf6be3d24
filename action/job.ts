import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { getIDToken } from "@actions/core";
import { post, postPatiently, Refused } from "./app-client.ts";
import { messageOf, RunFailure } from "./failure.ts";
import type { Inputs } from "./inputs.ts";
import type { Log } from "./log.ts";
import type { Assignment } from "./protocol/assignment.ts";
import { audienceFor, type Claim, Claimed, HeartbeatReply, type Report, ROUTES, Usage } from "./protocol/messages.ts";
import { PROVIDER_KEYS, PROVIDERS } from "./protocol/providers.ts";
import { performRun } from "./run.ts";
import type { Secrets } from "./secrets.ts";

const REQUEST_TIMEOUT_MS = 30_000;
const REPORT_TIMEOUT_MS = 180_000;
/** GitHub kills a cancelled step ten seconds after the first signal. */
const LAST_WORD_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MESSAGE_CHARACTERS = 16_000;

export interface Job {
  inputs: Inputs;
  secrets: Secrets;
  log: Log;
  interrupted: AbortSignal;
}

interface ClaimedJob extends Job {
  token: string;
  heartbeatMs: number;
}

class Cancelled extends Error {}

/** Claims the job, carries out its run and reports it. Throws if the run failed. */
export async function runJob(job: Job): Promise<void> {
  const { inputs, log } = job;
  for (const provider of PROVIDERS) log.mask(PROVIDER_KEYS[provider], inputs.keys[provider] ?? "");
  log.mask("GITHUB_TOKEN", inputs.githubToken);
  for (const name of ["ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_RUNTIME_TOKEN"]) {
    log.mask(name, process.env[name] ?? "");
  }

  const { token, heartbeat_seconds, assignment, reason } = await claim(job);
  log.mask("the job's token", token);
  if (!assignment) {
    log.line(`There is nothing to do: ${reason ?? "the App gave no assignment."}`);
    return;
  }
  log.line(
    `${assignment.issue.key}: ${assignment.agent.name} is the ${assignment.role} at ${assignment.checkout.sha}.`,
  );
  const claimed = { ...job, token, heartbeatMs: heartbeat_seconds * 1000 };
  const report = await supervise(claimed, assignment);
  if (!report) {
    log.line("The App cancelled this run.");
    return;
  }
  try {
    await deliver(claimed, report);
  } finally {
    if (report.outcome === "failed") log.error(report.failure.message);
  }
  if (report.outcome === "failed") throw new Error(`The run failed (${report.failure.kind}), and the App was told.`);
  log.line(`The App has the result. Files changed: ${report.changes.length}.`);
}

async function claim({ inputs, log, interrupted }: Job): Promise<Claimed> {
  if (!process.env.ACTIONS_ID_TOKEN_REQUEST_URL) {
    throw new Error("This job has no OIDC token. Grant it `id-token: write` in .github/workflows/legion.yml.");
  }
  const token = await getIDToken(audienceFor(inputs.job));
  log.mask("the OIDC token", token);
  const body: Claim = { job: inputs.job, providers: PROVIDERS.filter((provider) => inputs.keys[provider]) };
  const url = inputs.appUrl + ROUTES.claim;
  const answer = await postPatiently({ url, token, body, timeoutMs: REQUEST_TIMEOUT_MS, signal: interrupted }, log);
  const claimed = Claimed.safeParse(answer);
  if (claimed.success) return claimed.data;
  throw new Error(
    `The answer from ${url} is not an assignment. Check app-url, and that the caller workflow names the App's release.`,
  );
}

/** Runs the assignment until it ends or something ends it. There is no report when the App cancelled it. */
async function supervise(job: ClaimedJob, assignment: Assignment): Promise<Report | undefined> {
  const { run, timeout_minutes } = assignment;
  const lifetime = new AbortController();
  // Each set-up command listens, and there may be any number of them.
  setMaxListeners(0, lifetime.signal);
  const interrupt = () => lifetime.abort(new RunFailure("agent", "The job was stopped before the run ended."));
  job.interrupted.addEventListener("abort", interrupt);
  if (job.interrupted.aborted) interrupt();
  const timeout = new RunFailure("agent", `The run was stopped at its time limit of ${timeout_minutes} minutes.`);
  const timer = setTimeout(() => lifetime.abort(timeout), Math.min(timeout_minutes * 60_000, LONGEST_TIMER_MS));

  let usage = Usage.parse({});
  const heartbeats = keepBeating(job, lifetime, () => ({ run, usage }));
  try {
    const onUsage = (totals: Usage) => {
      usage = totals;
    };
    const outcome = await performRun({ ...job, assignment, signal: lifetime.signal, onUsage });
    lifetime.signal.throwIfAborted();
    return { run, outcome: "finished", ...outcome, usage };
  } catch (error) {
    const cause: unknown = lifetime.signal.aborted ? lifetime.signal.reason : error;
    if (cause instanceof Cancelled) return undefined;
    if (cause instanceof Refused) throw cause;
    const kind = cause instanceof RunFailure ? cause.kind : "agent";
    const message = job.secrets.redact(messageOf(cause)).slice(0, MESSAGE_CHARACTERS);
    return { run, outcome: "failed", failure: { kind, message }, usage };
  } finally {
    clearTimeout(timer);
    lifetime.abort();
    await heartbeats;
  }
}

async function keepBeating(job: ClaimedJob, lifetime: AbortController, progress: () => unknown): Promise<void> {
  const { signal } = lifetime;
  const url = job.inputs.appUrl + ROUTES.heartbeat;
  while (!signal.aborted) {
    try {
      await sleep(job.heartbeatMs, undefined, { signal });
      const answer = await post({ url, token: job.token, body: progress(), timeoutMs: REQUEST_TIMEOUT_MS, signal });
      if (HeartbeatReply.parse(answer).cancel) lifetime.abort(new Cancelled());
    } catch (error) {
      // The work goes on while the App is down. Only its refusal stops it.
      if (error instanceof Refused) lifetime.abort(error);
    }
  }
}

async function deliver({ inputs, token, log, interrupted }: ClaimedJob, body: Report): Promise<void> {
  const patience = new AbortController();
  const hurry = () => setTimeout(() => patience.abort(), LAST_WORD_MS).unref();
  if (interrupted.aborted) hurry();
  else interrupted.addEventListener("abort", hurry);
  const url = inputs.appUrl + ROUTES.report;
  await postPatiently({ url, token, body, timeoutMs: REPORT_TIMEOUT_MS, signal: patience.signal }, log);
}
