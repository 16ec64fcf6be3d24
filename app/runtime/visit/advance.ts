import { configSchema } from "../../config/schema.ts";
import { decide, type End, type Progress } from "../../engine/decide.ts";
import { recorded } from "../../engine/ledger.ts";
import { facetKey, type Snapshot } from "../../engine/snapshot.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { RateLimited } from "../../errors.ts";
import { LeaseLost } from "../../store/leases.ts";
import { loadTask } from "../../store/tasks.ts";
import { handlerOf, perform } from "../effects/outbox.ts";
import { budgetWithEstimates } from "../governor.ts";
import type { Basis, Visit, World } from "./context.ts";
import { noteProgress } from "./journal.ts";
import { isAtLastStep, observeBranch, observeWorld, snapshotOf } from "./observe.ts";
import { observeFacet } from "./readers.ts";
import { cancelRuns, dispatchRuns, queueRuns } from "./runs.ts";
import { watchJobs } from "./watch-jobs.ts";
import { brokenConfig } from "./wording.ts";

/** A visit that is still making changes after this many decisions gives way to other tasks. */
const MOST_DECISIONS = 40;

export interface Outcome extends Basis {
  decision: Progress | End;
  /** The repository's config cannot be used, and `config` holds the defaults. */
  broken?: Verdict;
  /** What kept an effect from being carried out. The status is still brought up to date. */
  failure?: unknown;
}

/** Observes, decides and applies, until a decision asks for nothing more. */
export async function advance(visit: Visit): Promise<Outcome> {
  let world: World & Pick<Snapshot, "budget"> = await observeWorld(visit);
  for (let decisions = 1; ; decisions++) {
    const snapshot = await snapshotOf(visit, world);
    const loaded = await visit.defaultBranches.config(visit.api, world.repo.trustedSha);
    const config = loaded.ok ? loaded.config : configSchema(visit.features).parse({});
    const broken = loaded.ok ? undefined : brokenConfig(loaded.path, loaded.errors);
    world.budget ??= await budgetWithEstimates(visit, visit.task, config);
    snapshot.budget = world.budget;
    const decision = await decideFully(visit, world, { snapshot, config, broken });
    const outcome = { snapshot, decision, config, broken };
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
      if (!(await apply(visit, decision, outcome))) return outcome;
    } catch (failure) {
      if (failure instanceof LeaseLost) throw failure;
      return { ...outcome, failure };
    }
    for (const name of visit.features.flatMap(({ fromStore = [] }) => fromStore)) delete world.facets[name];
    if (await wokenMeanwhile(visit)) world = await observeWorld(visit);
    else if (decision.effects.some((effect) => handlerOf(visit, effect)?.movesBranch))
      world = { ...world, ...(await observeBranch(visit)), facets: {} };
  }
}

async function decideFully(
  visit: Visit,
  world: World,
  { snapshot, ...rules }: Omit<Outcome, "decision">,
): Promise<Outcome["decision"]> {
  for (;;) {
    const decision = decide(snapshot, { ...rules, features: visit.features }, visit.uptime.now());
    if (decision.kind !== "observe") return decision;
    world.facets[facetKey(decision.facet)] = await observeFacet(visit, world, decision.facet);
  }
}

/** Returns whether anything changed. */
async function apply(visit: Visit, { runs, cancel, ...decision }: Progress, basis: Outcome): Promise<boolean> {
  if (cancel.length > 0) {
    await cancelRuns(visit, cancel);
    await watchJobs(visit);
    return true;
  }
  if (basis.broken) return false;
  for (const asked of runs) await queueRuns(visit, { ...asked, basis });
  if (runs.length > 0) return true;
  const effects = decision.effects.filter(({ key }) => !recorded(basis.snapshot.ledger, key));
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
