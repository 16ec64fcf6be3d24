import { MINUTE } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import { RateLimited } from "../errors.ts";
import { type Decision, decide, type Progress } from "../pipeline/decide.ts";
import { endingOf } from "../pipeline/interventions.ts";
import { recorded } from "../pipeline/ledger.ts";
import { isActive } from "../pipeline/run.ts";
import { facetKey, type Snapshot } from "../pipeline/snapshot.ts";
import { brokenConfig } from "../reports/status.ts";
import { budgetOf, typicalCost } from "../scheduler/governor.ts";
import { switchesFor } from "../scheduler/switches.ts";
import { LeaseLost } from "../store/leases.ts";
import { loadTask } from "../store/tasks.ts";
import type { Basis } from "./effects/handler.ts";
import { observeFacet } from "./facets.ts";
import { noteProgress } from "./journal.ts";
import { isAtLastStep, observeBranch, observeWorld, snapshotOf, type World } from "./observe.ts";
import { movesBranch, perform } from "./outbox.ts";
import type { Pass } from "./pass.ts";
import { cancelRuns, dispatchRuns, queueRuns } from "./runs.ts";
import { watchJobs } from "./watch-jobs.ts";

/** A visit that is still making changes after this many decisions gives way to other tasks. */
const MOST_DECISIONS = 40;

export interface Outcome {
  world: World;
  snapshot: Snapshot;
  decision: Exclude<Decision, { kind: "observe" }>;
  /** Undefined while the config is broken. */
  config?: Config;
  /** What kept an effect from being carried out. The status is still brought up to date. */
  failure?: unknown;
}

/** Observes, decides and applies, until a decision asks for nothing more. */
export async function advance(pass: Pass): Promise<Outcome> {
  let world: World & Pick<Snapshot, "budget"> = await observeWorld(pass);
  for (let decisions = 1; ; decisions++) {
    const snapshot = await snapshotOf(pass, world);
    const loaded = await pass.defaultBranches.config(pass.api, world.repo.sha);
    if (!loaded.ok) return { world, snapshot, decision: await holdForConfig(pass, snapshot, loaded) };

    const { config } = loaded;
    [snapshot.task.switch] = await switchesFor(pass.db, pass.task);
    world.budget ??= {
      ...(await budgetOf(pass, pass.task, config)),
      typical: await typicalCost(pass.db, pass.task.repo_id),
    };
    snapshot.budget = world.budget;
    const decision = await decideFully(pass, world, { snapshot, config });
    const outcome = { world, snapshot, decision, config };
    if (decision.kind === "end") {
      const last = decision.steps?.at(-1);
      if (last?.verdict) await noteProgress(pass, { step: "", verdict: last.verdict, steps: decision.steps ?? [] });
      return outcome;
    }
    await noteProgress(pass, decision);
    if (!world.afresh && isAtLastStep(pass.task)) {
      world = await observeWorld(pass);
      continue;
    }
    if (decisions >= MOST_DECISIONS) return { ...outcome, failure: new Error("The task keeps changing.") };
    try {
      if (!(await apply(pass, decision, { snapshot, config }))) return outcome;
    } catch (failure) {
      if (failure instanceof LeaseLost) throw failure;
      return { ...outcome, failure };
    }
    // This one comes from the store, which the decision may just have changed.
    delete world.facets.children;
    if (await wokenMeanwhile(pass)) world = await observeWorld(pass);
    else if (decision.verdict.effects?.some(movesBranch))
      world = { ...world, ...(await observeBranch(pass)), facets: {} };
  }
}

async function decideFully(pass: Pass, world: World, { snapshot, config }: Basis): Promise<Outcome["decision"]> {
  for (;;) {
    const decision = decide(snapshot, config, pass.uptime.now());
    if (decision.kind !== "observe") return decision;
    world.facets[facetKey(decision.facet)] = await observeFacet(pass, world, decision.facet);
  }
}

/** Returns whether anything changed. */
async function apply(pass: Pass, { step, verdict, cancel }: Progress, basis: Basis): Promise<boolean> {
  if (cancel.length > 0) {
    await cancelRuns(pass, cancel);
    await watchJobs(pass);
    return true;
  }
  if (verdict.kind === "run") {
    await queueRuns(pass, { step, requests: verdict.runs, basis });
    return true;
  }
  const effects = verdict.effects?.filter(({ key }) => !recorded(basis.snapshot.ledger, key)) ?? [];
  try {
    for (const effect of effects) await perform(pass, effect, basis);
  } catch (error) {
    // The pacer keeps room for dispatches when it has none left for comments.
    if (error instanceof RateLimited) await dispatchRuns(pass, basis);
    throw error;
  }
  return (await dispatchRuns(pass, basis)) || effects.length > 0;
}

/** An event that came during the visit makes what was observed doubtful, and nothing is decided on that. */
async function wokenMeanwhile({ db, lease }: Pass): Promise<boolean> {
  if ((await loadTask(db, lease.taskId)).wake_at === null) return false;
  await lease.update({ wake_at: null });
  return true;
}

/** With no rules to go by, nothing is done; but a task can still end. */
async function holdForConfig(
  pass: Pass,
  snapshot: Snapshot,
  { path, errors }: { path: string; errors: { line: number; message: string }[] },
): Promise<Outcome["decision"]> {
  const ending = endingOf(snapshot);
  if (ending) return { kind: "end", ...ending };
  const verdict = brokenConfig(path, errors);
  const [held] = await switchesFor(pass.db, pass.task);
  // Runs that have not started were asked for under rules that no longer stand, and will be asked for again.
  const unwanted = snapshot.runs.filter(
    (run) => run.status === "queued" || (isActive(run) && held?.state === "killed"),
  );
  if (unwanted.length > 0)
    await cancelRuns(
      pass,
      unwanted.map(({ id }) => id),
    );
  const decision: Progress = { kind: "progress", step: "", steps: [], cancel: [], verdict, wakeInMs: 10 * MINUTE };
  await noteProgress(pass, decision);
  return decision;
}
