import { Requirements } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import type { Effect } from "../../engine/effects.ts";
import { sameHeads } from "../../engine/inputs.ts";
import { entries, pullAccess } from "../../engine/ledger.ts";
import { providerStage } from "../../engine/stages.ts";
import type { Step, StepContext, StepState, TaskContext } from "../../engine/step.ts";
import { changedFiles } from "../../engine/task-facts.ts";
import { doing, type Verdict } from "../../engine/verdict.ts";
import { orWait } from "../../engine/walk.ts";
import { accountOf, roundsOf } from "./account.ts";
import { briefOf } from "./brief.ts";
import { describe } from "./describe.ts";

/** An edit can start checks, whose outcome can change the brief. */
const MOST_FOR_ONE_CHANGE = 6;

const approvesChange = ({ approval, needs }: Step) => Boolean(approval && needs?.includes("change"));

/** The description makes the case before anyone is asked to approve the change, and before it merges. */
export function presentBefore(context: StepContext): Verdict | undefined {
  const { step, early, name, passed } = context;
  const effects = !early && (step.last || approvesChange(step)) ? briefEffects(context, name, passed) : [];
  return effects.length > 0 ? doing("Writing up the pull request.", effects) : undefined;
}

/** For a pipeline that leaves both to people. */
export function presentAtRest(task: TaskContext, steps: StepState[]): Effect[] {
  const cleared = steps.every(({ verdict }) => verdict?.kind === "pass" || verdict?.kind === "skip");
  const effects = steps.length > 0 && cleared ? orWait(() => briefEffects(task, "", steps)) : [];
  return Array.isArray(effects) ? effects : [];
}

function briefEffects(task: TaskContext, step: string, states: StepState[]): Effect[] {
  const { pull, ledger, stages } = task;
  const rounds = roundsOf(task);
  // With no implementer's account on record, as for a revert, the description stays as it is.
  if (!pull || pullAccess(ledger) !== "own" || rounds.length === 0) return [];
  const cleared = states.flatMap(({ name, verdict }) => {
    const isApproval = stages.some((stage) => stage.name === name && approvesChange(stage.step));
    return !isApproval && (verdict?.kind === "pass" || verdict?.kind === "skip") ? { ...verdict, name } : [];
  });
  const required = cleared.find(({ name }) => name === providerStage(stages, "requirements")?.name)?.handoff;
  const criteria = Requirements.safeParse(required?.value).data?.criteria ?? [];
  const steps = cleared.map(({ name, reason, record = {} }) => ({ name, reason, record }));

  const written = entries(ledger, "worded");
  const briefs = written
    .slice(written.findLastIndex(({ briefed }) => !briefed) + 1)
    .flatMap((one) => one.briefed ?? []);
  const heads = sameHeads(task, ["change"]);
  // The same checks passing again, on a merge from the base or in a new run, are not worth an edit.
  const revision = digest(steps.map(({ name, record: { sha, evidence, ...said } }) => [name, said]));
  const ofThisChange = briefs.filter(({ change }) => heads.includes(change));
  const standing = [ofThisChange.at(-1), ofThisChange.findLast((one) => one.step === step)];
  const isShown = heads.includes(briefs.at(-1)?.change ?? "") && standing.some((one) => one?.revision === revision);
  if (isShown || ofThisChange.length >= MOST_FOR_ONE_CHANGE) return [];

  return [
    {
      kind: "rewordPull",
      key: `worded:${written.length}`,
      ...describe(task, accountOf(rounds), criteria),
      first: accountOf(rounds.slice(0, 1)),
      brief: briefOf({ criteria, steps, files: changedFiles(task), pullUrl: pull.url }),
      briefed: { step, revision, change: pull.head },
    },
  ];
}
