import { isInterruption } from "../../action/protocol/messages.ts";
import { RESULT_SCHEMAS, Requirements, type ResultOf, type Role } from "../../action/protocol/results.ts";
import { listed, roleName } from "../text/words.ts";
import { boundRestarts } from "./bounds.ts";
import { keepUnfinished } from "./commits.ts";
import { afterFailures, ownFailures } from "./failures.ts";
import { attemptsAt, unansweredReturns } from "./inputs.ts";
import { entries, epochOf } from "./ledger.ts";
import { isActive, type Run, type RunFailure, type RunRequest } from "./run.ts";
import type { StepContext } from "./step.ts";
import { runnerFor } from "./task-facts.ts";
import type { Verdict } from "./verdict.ts";

/** After so many failures, or returns from a gate, the strongest tier takes over. */
const STEP_UP_AFTER = 2;

/** The agent can do better once it is told. */
const WORTH_TELLING: RunFailure["kind"][] = ["result", "change", "overtaken"];

export type Wanted<R extends Role> = Omit<
  RunRequest,
  "key" | "judgesHead" | "handoffs" | "feedback" | "returns" | "role"
> & {
  role: R;
  /** Tells apart the runs of one step that are not attempts at the same thing. */
  variant?: string;
  handoffs?: Record<string, unknown>;
  feedback?: string[];
};

type Progress<R extends Role> = { run: Run<ResultOf<R>> } | { verdict: Verdict };

/** Has the run done: gives its result, or the verdict that gets it. */
export function work<R extends Role>(context: StepContext, wanted: Wanted<R>): Progress<R> {
  const { variant, handoffs, feedback = [], ...seat } = wanted;
  const { total: returns, unanswered } = unansweredReturns(context);
  const mustSee = context.features.flatMap((feature) => feature.inputs?.(context, wanted.role) ?? []);
  const told = mustSee.length > 0 ? [variant, ...mustSee].join() : variant;
  const { attempts, ...inputs } = attemptsAt(context, { role: wanted.role, variant: told, returns });
  const succeeded = attempts.find((run) => run.status === "succeeded");
  if (succeeded) {
    const result = RESULT_SCHEMAS[wanted.role].parse(succeeded.result) as ResultOf<R>;
    return { run: { ...succeeded, result } };
  }
  const active = attempts.find(isActive);
  if (active) return { verdict: { kind: "wait", reason: describeActive([active]), awaits: [active.id] } };

  const last = attempts.at(-1);
  const failed = attempts.filter((run) => run.epoch === epochOf(context.ledger));
  const stopped =
    (last && keepUnfinished(context, last)) ??
    afterFailures(failed, context) ??
    (attempts.length === 0 ? boundRestarts(context) : undefined);
  if (stopped?.kind === "escalate") {
    const gate = context.stages.find(({ name }) =>
      unanswered.some(({ from, acceptable }) => from === name && acceptable),
    );
    const accept = gate?.step.acceptance?.remedy(unanswered.flatMap(({ acceptable = [] }) => acceptable));
    if (accept) return { verdict: { ...stopped, remedy: `${stopped.remedy} ${accept}` } };
  }
  if (stopped) return { verdict: stopped };

  const more = context.features.flatMap((feature) => feature.brief?.(context, wanted.role) ?? []);
  const given = Object.entries(context.handoffs).flatMap(([name, { value }]) =>
    value === undefined ? [] : [[name, value]],
  );
  const briefs = [wanted.brief, ...more.map(({ brief }) => brief)].filter(Boolean);
  const request: RunRequest = {
    ...seat,
    ...inputs,
    returns,
    handoffs: Object.assign(Object.fromEntries(given), handoffs, ...more.map((one) => one.handoffs)),
    brief: briefs.length > 0 ? Object.assign({}, ...briefs) : undefined,
    feedback: [...unanswered.flatMap((entry) => entry.feedback), ...feedback],
  };
  const fromGates = entries(context.ledger, "return").filter(
    ({ to, from }) => to === context.name && from !== "person",
  );
  request.stepUp = request.writes === "anywhere" && Math.max(ownFailures(attempts), fromGates.length) >= STEP_UP_AFTER;
  // Work that was kept is lost again if someone has deleted the branch.
  const kept = context.head ? attempts.filter((run) => run.changedFiles > 0) : [];
  if (kept.length > 0) request.mustChange = false;
  request.runner = runnerFor(context, wanted.role, attempts);
  request.skills = skillsFor(context, request);
  if (last?.escalation) request.feedback.push(`You escalated: ${last.escalation.blocker}`);
  const failure = last?.failure;
  if (failure && WORTH_TELLING.includes(failure.kind)) {
    request.feedback.push(`Your last attempt was not accepted. ${failure.message}`);
  }
  if (kept.some((run) => run.failure && isInterruption(run.failure))) {
    request.feedback.push("An earlier run was cut short. Its unfinished work is on the branch: go on from there.");
  }
  const reason =
    failed.length > 0
      ? `The ${roleName(wanted.role)} failed, and gets another try.`
      : `Starting the ${roleName(wanted.role)}.`;
  return { verdict: { kind: "run", reason, runs: [request] } };
}

/** Has several runs done side by side. */
export function workAll<R extends Role>(
  context: StepContext,
  wanted: Wanted<R>[],
): { runs: Run<ResultOf<R>>[] } | { verdict: Verdict } {
  const progress = wanted.map((one) => work(context, one));
  const verdicts = progress.flatMap((one) => ("verdict" in one ? [one.verdict] : []));
  if (verdicts.length === 0) return { runs: progress.flatMap((one) => ("run" in one ? [one.run] : [])) };

  const awaits = verdicts.flatMap((verdict) => verdict.awaits ?? []);
  const stuck = verdicts.find((verdict) => verdict.kind === "escalate");
  if (stuck) return { verdict: { ...stuck, awaits } };
  const starting = verdicts.filter((verdict) => verdict.kind === "run");
  if (starting[0]) return { verdict: { ...starting[0], runs: starting.flatMap((verdict) => verdict.runs), awaits } };
  // A back-off, a spent quota or unfinished work has its own reason, and its own time to look again.
  const held = verdicts.filter((verdict) => !verdict.awaits);
  const [soonest] = held.toSorted((one, other) => (one.againInMs ?? 0) - (other.againInMs ?? 0));
  if (soonest) return { verdict: { ...soonest, awaits } };
  const reason = describeActive(context.runs.filter((run) => awaits.includes(run.id)));
  return { verdict: { kind: "wait", reason, awaits } };
}

/** The architect may ask for capabilities, but only for those that the config offers, and never for a judge. */
function skillsFor({ config, skills, requirements }: StepContext, request: RunRequest): string[] {
  const hinted =
    (request.writes === "anywhere" && Requirements.safeParse(requirements?.value).data?.route?.skills) || [];
  return [
    ...new Set([...(request.skills ?? []), ...skills, ...hinted.filter((name) => config.capabilities.includes(name))]),
  ];
}

function describeActive(runs: Run[]): string {
  const started = runs.filter((run) => run.status !== "queued");
  if (started.length === 0) return `The ${roleName(runs[0]?.request.role ?? "")} is queued until a worker is free.`;
  const names = started.map((run) =>
    run.url ? `[${roleName(run.request.role)}](${run.url})` : roleName(run.request.role),
  );
  return `The ${listed(names)} ${names.length === 1 ? "is" : "are"} at work.`;
}
