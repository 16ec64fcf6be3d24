import { digest } from "../../digest.ts";
import { type AboutApp, examineApp, examineRepository, linearFacts } from "../../features/doctor/examine.ts";
import type { Finding } from "../../features/doctor/finding.ts";
import { probeFindings, startProbe } from "../../features/doctor/probe-run.ts";
import { latestResult, listProbes, PROBE_PREFIX, removeProbe } from "../../features/doctor/probes.ts";
import type { RepoApi } from "../../github/app.ts";
import { HttpError } from "../../runtime/http.ts";
import type { Services } from "../../runtime/services.ts";
import { type RepositoryRef, saveRepository } from "../../store/repositories.ts";
import { isKilled } from "../../store/switches.ts";
import { linearInstallUrl } from "../../trackers/linear/inbox/routes.ts";
import { newSecret } from "./gate.ts";
import { labelled, linearProblems } from "./linear.ts";
import type { Progress } from "./progress.ts";
import { type Doubt, doubtAbout } from "./reach.ts";

// Gathers the facts of an installation. `steps.ts` says what follows from them.

const OWN_PROBE = "setup-";

export interface Standing {
  address: string;
  doubt?: Doubt;
  moved?: Progress["moved"];
  source?: string;
  webUrl: string;
  /** Of the App, its permissions and its webhook. */
  findings: Finding[];
  /** Unset when GitHub would not say who the App is. Nothing below is then known. */
  app?: AboutApp;
  installed: string[];
  /** One at a time, as each takes a dozen requests or more. */
  repository?: { name: string; findings: Finding[]; probe?: Finding[] | "running"; hasMerged: boolean };
  linear?: { problems: string[]; lockout?: string; installUrl?: string };
}

export const nameOf = ({ owner, name }: RepositoryRef): string => `${owner}/${name}`;

/** Every replica has the same. */
export const markOf = ({ settings }: Services): string => digest("reach", settings.github.privateKey);

export async function readStanding(
  services: Services,
  { wanted, moved }: { wanted?: string | null; moved?: Progress["moved"] },
): Promise<Standing> {
  const { github, settings } = services;
  const [address, { webUrl }] = [services.appUrl(), settings.github];
  const examined = { ...services, settings: { ...settings, publicUrl: address } };
  const [doubt, { findings, asked, about: app }] = await Promise.all([
    doubtAbout({ publicUrl: address, webUrl }, markOf(services)),
    examineApp(examined),
  ]);
  const known = { address, doubt, moved, source: settings.source, webUrl, findings };
  if (!asked) return { ...known, installed: [] };

  const repos = await github.installedRepositories();
  const installed = repos.map(nameOf);
  const merged = await reposWithMerges(services);
  const repo = repos.find((one) => nameOf(one) === wanted) ?? repos.find(({ id }) => merged.has(id)) ?? repos[0];
  async function readRepository(ref: RepositoryRef, grants: NonNullable<typeof asked>) {
    const api = await github.repo(ref);
    const [found, probe] = await Promise.all([examineRepository(examined, api, grants), readProbe(services, api)]);
    return { name: nameOf(ref), findings: found, probe, hasMerged: merged.has(ref.id) };
  }
  const [repository, linear] = await Promise.all([
    repo && readRepository(repo, asked),
    readLinear(services, installed),
  ]);
  return { ...known, app, installed, repository, linear };
}

async function reposWithMerges({ db }: Services): Promise<Set<number>> {
  const rows = await db.selectFrom("tasks").select("repo_id").distinct().where("state", "=", "merged").execute();
  return new Set(rows.map(({ repo_id }) => repo_id));
}

async function readProbe(services: Services, api: RepoApi): Promise<Finding[] | "running" | undefined> {
  const { db, settings } = services;
  for (const { id, repo_id } of await listProbes(db)) {
    // The doctor waits for its own.
    if (repo_id !== api.id || !id.startsWith(PROBE_PREFIX + OWN_PROBE)) continue;
    if (!(await probeFindings(services, api, id))) return "running";
    await removeProbe(db, id);
  }
  return latestResult(db, api.id, settings.publicUrl);
}

export async function probeRepository(services: Services, name: string | undefined): Promise<void> {
  const { db, github, clock } = services;
  const repo = (await github.installedRepositories()).find((one) => nameOf(one) === name);
  if (!repo) throw new HttpError(409, "The App is no longer installed on that repository.");
  if (await isKilled(db, repo.id)) throw new HttpError(409, "The kill switch is on. Resume Legion, and try again.");
  const api = await github.repo(await saveRepository(db, repo, clock.now()));
  if ((await readProbe(services, api)) !== "running")
    await startProbe(services, { api, name: OWN_PROBE + digest(newSecret()).slice(0, 16) });
}

async function readLinear(services: Services, installed: string[]): Promise<Standing["linear"]> {
  const settings = services.settings.linear;
  const facts = await linearFacts(services, installed);
  if (!settings || !facts) return undefined;
  const lockout = settings.oauth && facts.lockout?.says;
  const installUrl = lockout && (await linearInstallUrl(services));
  return { problems: labelled(linearProblems(facts, settings)), lockout, installUrl };
}
