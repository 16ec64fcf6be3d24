import { z } from "zod";
import { KeyProof, Trial } from "../../../action/protocol/messages.ts";
import { addMeta, listMeta, readMeta, removeMeta, writeMeta } from "../../store/meta.ts";
import type { Db } from "../../store/schema.ts";
import type { Finding } from "./finding.ts";

// A probe is a job with no task, so it lies outside the `jobs` table, and no worker route but its own knows its token.

export const PROBE_PREFIX = "probe-";
/** A worker tries to reach the App for ten minutes before it says why it could not. */
export const PROBE_MINUTES = 12;
/** For `setup` and the tests together, once the job is claimed. */
export const TRIAL_MINUTES = 30;

const Probe = z.object({
  id: z.string(),
  repo_id: z.number(),
  created_at: z.number(),
  /** The issue or pull request that gets the result. Unset when the command line waits for it. */
  thread: z.number().optional(),
  /** The App's public address when the probe began. */
  address: z.string().optional(),
  runId: z.string().optional(),
  /** Why GitHub would not dispatch it. */
  refusal: z.string().optional(),
  wrongClaim: z.string().optional(),
  tokenHash: z.string().optional(),
  providers: z.array(z.string()).optional(),
  keys: z.array(KeyProof).optional(),
  /** How many test files each of the trial's suites has, and how many the repository has. */
  sample: z.object({ suites: z.array(z.number()), found: z.number() }).optional(),
  trial: Trial.optional(),
});
export type Probe = z.infer<typeof Probe>;

/** False if it was there already. */
export function addProbe(db: Db, probe: Probe): Promise<boolean> {
  return addMeta(db, probe.id, JSON.stringify(probe));
}

export async function listProbes(db: Db): Promise<Probe[]> {
  return (await listMeta(db, PROBE_PREFIX)).map(({ value }) => Probe.parse(JSON.parse(value)));
}

export async function findProbe(db: Db, id: string): Promise<Probe | undefined> {
  return (await listProbes(db)).find((probe) => probe.id === id);
}

/** Fills in the fields that are still unset, so the first word on each stands, whichever process brings it. */
export function noteOnProbe(db: Db, id: string, fields: Partial<Probe>): Promise<Probe | undefined> {
  return db.transaction().execute(async (trx) => {
    const saved = await readMeta(trx, id);
    const next = saved ? Probe.parse({ ...fields, ...JSON.parse(saved) }) : undefined;
    if (next) await writeMeta(trx, id, JSON.stringify(next));
    return next;
  });
}

const resultKey = (repoId: number) => `probed:${repoId}`;

/** The latest result is kept for the set-up page, whoever asked for it. It holds for the address that the App had. */
export function keepResult(db: Db, repoId: number, result: { address?: string; findings: Finding[] }): Promise<void> {
  return writeMeta(db, resultKey(repoId), JSON.stringify(result));
}

export async function latestResult(db: Db, repoId: number, address?: string): Promise<Finding[] | undefined> {
  const kept = JSON.parse((await readMeta(db, resultKey(repoId))) ?? "{}");
  return kept.address === address ? kept.findings : undefined;
}

export function removeProbe(db: Db, id: string): Promise<void> {
  return removeMeta(db, id);
}
