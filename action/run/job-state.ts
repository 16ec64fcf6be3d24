import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Environment } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import { canConfine, confinement, useConfinement } from "../process/confine.ts";
import { within } from "../process/signals.ts";
import { parseSetupSecrets } from "../secrets.ts";
import { type Baseline, takeBaseline } from "../workspace/changes.ts";
import { checkOut, type Repository } from "../workspace/checkout.ts";
import { changedOnBranch, hasCommitsBeyond } from "../workspace/history.ts";
import type { Run } from "./context.ts";
import { type Command, commandsFor, spelledOut } from "./scope.ts";
import { needsRoot, runSetup, type SetupOutcome } from "./setup.ts";

/** The part of the job's folder that agents can see. */
const SHARED = "shared";

interface Installed {
  /** The settings that set-up ran with. */
  settings: unknown;
  commands: Command[];
  exported: Environment;
  leftovers: string[];
}

/** The doctor's trial has no heartbeat, and so no whole `Run`. */
type SetUpRun = Pick<Run, "assignment" | "inputs" | "log" | "signal"> & {
  heartbeats: Pick<Run["heartbeats"], "working">;
};

const UNCONFINED =
  "This runner allows no process namespace, so a fork's code could ask for the job's OIDC token. Use a Linux runner that allows one.";

const settingsOf = ({ assignment: { setup, env, confinement } }: SetUpRun) => ({
  setup,
  env,
  confinement: { ...confinement, sources: undefined },
});

/** What a job keeps from one run to the next: the history that it fetched, and what set-up installed and started. */
export class JobState {
  /** Until an agent or the repository's code may have run. */
  pristine = true;
  /** What a run cannot do without, once it has been checked out. */
  folders: { workspace: string; own: string } | undefined;
  readonly #folder: string;
  #services = new AbortController();
  #installed: Installed | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  static async open(temp: string): Promise<JobState> {
    await mkdir(temp, { recursive: true });
    const folder = await mkdtemp(join(temp, "legion-"));
    await mkdir(join(folder, SHARED));
    return new JobState(folder);
  }

  newFolder(): Promise<string> {
    return mkdtemp(join(this.#folder, SHARED, "work-"));
  }

  async checkOut(run: SetUpRun): Promise<Repository> {
    const { assignment, inputs, signal } = run;
    // A link in the change must not lead its reviewer out of the workspace.
    const links = assignment.role !== "reviewer";
    const options = { ...inputs, commits: assignment.checkout, links, folder: this.#folder, signal };
    const installed = this.#installed;
    if (installed && isDeepStrictEqual(installed.settings, settingsOf(run))) {
      const repository = await checkOut({ ...options, keep: installed.leftovers });
      const hasRun = (needed: Command) => installed.commands.some((ran) => isDeepStrictEqual(ran, needed));
      if ((await neededCommands(run, repository)).every(hasRun)) return repository;
    }
    this.#services.abort();
    this.#installed = undefined;
    // Both must have ended before either's failure is thrown, or the other would outlive the job.
    const [checkedOut, confined] = [checkOut(options), this.#confine(run)];
    await Promise.allSettled([checkedOut, confined]);
    await confined;
    const repository = await checkedOut;
    this.folders = { workspace: inputs.workspace, own: join(this.#folder, "repository") };
    return repository;
  }

  /** Each set-up gets a new one, so that nothing of an earlier agent's is there when trusted commands run. */
  async #confine({ assignment, inputs, log }: SetUpRun): Promise<void> {
    useConfinement(undefined);
    if (!assignment.confinement) return;
    // Docker leads out, so a judge and a fork's code never get it.
    const docker = assignment.confinement.docker && assignment.setup !== undefined && !assignment.secretless;
    const settings = { ...assignment.confinement, docker };
    const { Confinement } = await import("../confinement/confinement.ts");
    const folders = { folder: this.#folder, shared: join(this.#folder, SHARED) };
    useConfinement(await Confinement.open({ settings, inputs, log, ...folders }));
  }

  /**
   * Runs set-up, unless this job's earlier run did, and gives the workspace as it left it. A failure is thrown, unless
   * the branch may be its cause and this run can change the branch.
   */
  async setUp(run: SetUpRun, repository: Repository): Promise<SetupOutcome & { baseline: Baseline }> {
    const { assignment, inputs, log } = run;
    this.pristine = false;
    if (this.#installed) {
      const { commands, exported } = this.#installed;
      if (commands.length > 0) log.line("Set-up has already run in this job.");
      return { exported, baseline: await takeBaseline(repository) };
    }
    if (assignment.secretless && !(await canConfine(log))) throw new RunFailure("setup", UNCONFINED);
    const setupSecrets = parseSetupSecrets(inputs.setupSecrets);
    for (const [name, value] of setupSecrets) log.mask(name, value);
    const commands = await neededCommands(run, repository);
    const onBranch = commands.length > 0 && (await hasCommitsBeyond(repository, repository.base));

    // Services outlive the run, but a run that ends during set-up must end set-up.
    const services = within(new AbortController().signal);
    this.#services = services;
    const stop = () => services.abort();
    run.heartbeats.working.throwIfAborted();
    run.heartbeats.working.addEventListener("abort", stop);
    const place = { workspace: inputs.workspace, folder: await this.newFolder(), onBranch };
    const options = { assignment, commands, setupSecrets, ...place, log, signal: services.signal };
    const confined = confinement();
    const { exported, broken } = confined
      ? await (await import("../confinement/setup.ts")).runConfinedSetup({
          ...options,
          confinement: confined,
          repository,
        })
      : await runSetup(options);
    run.heartbeats.working.removeEventListener("abort", stop);
    run.heartbeats.working.throwIfAborted();
    if (broken && !(onBranch && assignment.writes)) throw broken.failure;

    const matters = assignment.writes || commands.length > 0;
    const baseline = matters ? await takeBaseline(repository) : { tree: repository.sha, leftovers: [] };
    if (!broken) this.#installed = { settings: settingsOf(run), commands, exported, leftovers: baseline.leftovers };
    return { exported, broken, baseline };
  }

  async close(): Promise<void> {
    this.#services.abort();
    useConfinement(undefined);
    // The runner clears its temporary folder too, so what cannot be removed here does no harm.
    await rm(this.#folder, { recursive: true, force: true }).catch(() => undefined);
  }
}

async function neededCommands({ assignment }: SetUpRun, repository: Repository): Promise<Command[]> {
  const all = assignment.setup?.commands.map(spelledOut) ?? [];
  // These would run unconfined.
  const commands = assignment.secretless ? all.filter(({ run }) => !needsRoot(run)) : all;
  if (!commands.some(({ paths }) => paths)) return commands;
  return commandsFor(commands, [...assignment.planned, ...(await changedOnBranch(repository))]);
}
