import { createRemoteJWKSet, errors, type JWTPayload, jwtVerify } from "jose";
import { audienceFor } from "../../../action/protocol/messages.ts";
import type { Clock } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { CALLER_FILE } from "../../github/workflow-runs.ts";
import { type Job, jobWithToken } from "../../store/jobs.ts";
import { runsOfJob, type StoredRun } from "../../store/runs.ts";
import type { Db } from "../../store/schema.ts";
import { type Call, HttpError, header } from "../http.ts";

/** The job that a request comes from. */
export interface Caller {
  job: Job;
  runs: StoredRun[];
}

export function bearer(request: Call): string {
  return header(request, "authorization").replace(/^Bearer /i, "");
}

/** Called before the body is read, so that a stranger cannot make the App hold a large one. */
export async function authenticate(db: Db, request: Call): Promise<Caller> {
  const job = await jobWithToken(db, digest(bearer(request)));
  if (!job) throw new HttpError(401, "That is no job's token.");
  return { job, runs: await runsOfJob(db, job.id) };
}

export function runNamed({ runs }: Caller, id: string): StoredRun {
  const run = runs.find((candidate) => candidate.id === id);
  if (!run) throw new HttpError(403, "That run is not this job's.");
  return run;
}

export type VerifyToken = (token: string, job: string) => Promise<JWTPayload>;

/** Checks an OIDC token's signature, issuer, audience and age. The issuer is the operator's, never the token's. */
export function tokenVerifier(issuer: string, clock: Clock): VerifyToken {
  const keys = createRemoteJWKSet(new URL(`${issuer}/.well-known/jwks`));
  return async (token, job) => {
    const options = { issuer, audience: audienceFor(job), algorithms: ["RS256"], requiredClaims: ["exp"] };
    try {
      return (await jwtVerify(token, keys, { ...options, currentDate: new Date(clock.now()), clockTolerance: 60 }))
        .payload;
    } catch (error) {
      // Failing to fetch the keys says nothing about the token, and the worker should try again.
      const unreachable =
        !(error instanceof errors.JOSEError) || ["ERR_JWKS_TIMEOUT", "ERR_JOSE_GENERIC"].includes(error.code);
      throw unreachable ? error : new HttpError(401, `The OIDC token is not valid: ${error.message}.`);
    }
  };
}

interface ExpectedJob {
  repoId: number;
  fullName: string;
  defaultBranch: string;
  legion: string;
  /** Unknown while the dispatch is unanswered, and on servers that do not say. */
  runId: string | null;
}

/** The claim that shows the token to be another job's than the one that Legion dispatched. */
export function wrongClaim(claims: JWTPayload, expected: ExpectedJob): string | undefined {
  const ref = `refs/heads/${expected.defaultBranch}`;
  const wanted = {
    repository_id: String(expected.repoId),
    event_name: "workflow_dispatch",
    ref,
    workflow_ref: `${expected.fullName}/.github/workflows/${CALLER_FILE}@${ref}`,
    ...(expected.runId ? { run_id: expected.runId } : { actor: expected.legion }),
  };
  return Object.entries(wanted).find(([name, value]) => claims[name] !== value)?.[0];
}
