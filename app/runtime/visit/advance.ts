import { MINUTE } from "../../clock.ts";
import type { Config } from "../../config/schema.ts";
import { type Decision, decide, type Progress } from "../../engine/decide.ts";
import { endingOf } from "../../engine/holds.ts";
import { recorded } from "../../engine/ledger.ts";
import { isActive } from "../../engine/run.ts";
import { facetKey, type Snapshot } from "../../engine/snapshot.ts";
import { RateLimited } from "../../errors.ts";
import { LeaseLost } from "../../store/leases.ts";
import { switchesFor } from "../../store/switches.ts";
import { loadTask } from "../../store/tasks.ts";
import { movesBranch, perform } from "../effects/outbox.ts";
import { budgetOf, typicalCost } from "../governor.ts";
import type { Basis, Visit } from "./context.ts";
import { noteProgress } from "./journal.ts";
import { isAtLastStep, observeBranch, observeWorld, snapshotOf, type World } from "./observe.ts";
import { observeFacet } from "./readers.ts";
import { cancelRuns, dispatchRuns, queueRuns } from "./runs.ts";
import { watchJobs } from "./watch-jobs.ts";
import { brokenConfig } from "./wording.ts";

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
export async function advance(visit: Visit): Promise<Outcome> {
  let world: World & Pick<Snapshot, "budget"> = await observeWorld(visit);
  for (let decisions = 1; ; decisions++) {
    const snapshot = await snapshotOf(visit, world);
    const loaded = await visit.defaultBranches.config(visit.api, world.repo.sha);
    if (!loaded.ok) return { world, snapshot, decision: await holdForConfig(visit, snapshot, loaded) };

    const { config } = loaded;
    [snapshot.task.switch] = await switchesFor(visit.db, visit.task);
    world.budget ??= {
      ...(await budgetOf(visit, visit.task, config)),
      typical: await typicalCost(visit.db, visit.task.repo_id),
    };
    snapshot.budget = world.budget;
    const decision = await decideFully(visit, world, { snapshot, config });
    const outcome = { world, snapshot, decision, config };
    if (decision.kind === "end") {
      const last = decision.steps?.at(-1);
      if (last?.verdict) await noteProgress(visit, { step: "", verdict: last.verdict, steps: decision.steps ?? [] });
      return outcome;
    }
    await noteProgress(visit, decision);
    if (!world.afresh && isAtLastStep(visit.task)) {
      world = await observeWorld(visit);
      continue;
    }
    if (decisions >= MOST_DECISIONS) return { ...outcome, failure: new Error("The task keeps changing.") };
    try {
      if (!(await apply(visit, decision, { snapshot, config }))) return outcome;
    } catch (failure) {
      if (failure instanceof LeaseLost) throw failure;
      return { ...outcome, failure };
    }
    // This one comes from the store, which the decision may just have changed.
    delete world.facets.children;
    if (await wokenMeanwhile(visit)) world = await observeWorld(visit);
    else if (decision.verdict.effects?.some(movesBranch))
      world = { ...world, ...(await observeBranch(visit)), facets: {} };
  }
}

async function decideFully(visit: Visit, world: World, { snapshot, config }: Basis): Promise<Outcome["decision"]> {
  for (;;) {
    const decision = decide(snapshot, config, visit.uptime.now());
    if (decision.kind !== "observe") return decision;
    world.facets[facetKey(decision.facet)] = await observeFacet(visit, world, decision.facet);
  }
}

/** Returns whether anything changed. */
async function apply(visit: Visit, { step, verdict, cancel }: Progress, basis: Basis): Promise<boolean> {
  if (cancel.length > 0) {
    await cancelRuns(visit, cancel);
    await watchJobs(visit);
    return true;
  }
  if (verdict.kind === "run") {
    await queueRuns(visit, { step, requests: verdict.runs, basis });
    return true;
  }
  const effects = verdict.effects?.filter(({ key }) => !recorded(basis.snapshot.ledger, key)) ?? [];
  try {
    for (const effect of effects) await perform(visit, effect, basis);
  } catch (error) {
    // The pacer keeps room for dispatches when it has none left for comments.
    if (error instanceof RateLimited) await dispatchRuns(visit, basis);
    throw error;
  }
  return (await dispatchRuns(visit, basis)) || effects.length > 0;
}

/** An event that came during the visit makes what was observed doubtful, and nothing is decided on that. */
async function wokenMeanwhile({ db, lease }: Visit): Promise<boolean> {
  if ((await loadTask(db, lease.taskId)).wake_at === null) return false;
  await lease.update({ wake_at: null });
  return true;
}

/** With no rules to go by, nothing is done; but a task can still end. */
async function holdForConfig(
  visit: Visit,
  snapshot: Snapshot,
  { path, errors }: { path: string; errors: { line: number; message: string }[] },
): Promise<Outcome["decision"]> {
  const ending = endingOf(snapshot);
  if (ending) return { kind: "end", ...ending };
  const verdict = brokenConfig(path, errors);
  const [held] = await switchesFor(visit.db, visit.task);
  // Runs that have not started were asked for under rules that no longer stand, and will be asked for again.
  const unwanted = snapshot.runs.filter(
    (run) => run.status === "queued" || (isActive(run) && held?.state === "killed"),
  );
  if (unwanted.length > 0)
    await cancelRuns(
      visit,
      unwanted.map(({ id }) => id),
    );
  const decision: Progress = { kind: "progress", step: "", steps: [], cancel: [], verdict, wakeInMs: 10 * MINUTE };
  await noteProgress(visit, decision);
  return decision;
}
