import { HOUR, MINUTE, SECOND } from "../clock.ts";
import { fenced, inertLine } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { paragraphs, roleName } from "../text/words.ts";
import type { Run, RunFailure } from "./run.ts";
import type { StepContext } from "./step.ts";
import { RETRY, type Verdict } from "./verdict.ts";

const ATTEMPTS = 3;
const BACK_OFFS = 8;
const QUOTA_TRIES = 24;

/** Trying again would only fail the same way, at a price. */
const NEEDS_A_PERSON: RunFailure["kind"][] = ["setup", "credentials"];

/** These say nothing about the work, and cost no attempt. */
const NOT_ITS_FAULT: RunFailure["kind"][] = [...NEEDS_A_PERSON, "rate-limit", "quota", "budget", "no-runner"];

const CAUSES: Partial<Record<RunFailure["kind"], string>> = {
  crash: "its job ended without a report",
  agent: "the agent crashed",
  timeout: "it ran out of time",
  result: "it gave no valid result",
  change: "it made no change that Legion could take",
  overtaken: "someone else changed the same files meanwhile",
};

function ownKinds(runs: Run[]): RunFailure["kind"][] {
  return runs.flatMap(({ failure }) => (failure && !NOT_ITS_FAULT.includes(failure.kind) ? failure.kind : []));
}

export const ownFailures = (runs: Run[]): number => ownKinds(runs).length;

/** Why not to try again now, given the attempts that did not succeed. */
export function afterFailures(
  attempts: Run[],
  { now, budget }: Pick<StepContext, "now" | "budget">,
): Verdict | undefined {
  const last = attempts.at(-1);
  if (!last) return undefined;
  const role = roleName(last.request.role);
  if (last.escalation) return askedForHelp(last);
  const kind = last.failure?.kind ?? "crash";
  const alike = attempts.filter(({ failure }) => failure?.kind === kind).length;
  if (NEEDS_A_PERSON.includes(kind)) return gaveUp(last, `The ${role} could not start.`);
  if (kind === "budget" && budget && last.costUsd >= budget.limits.run) {
    const remedy = `Say ${RETRY} to let it go on with as much again, or raise \`limits.max_dollars_per_run\`.`;
    return {
      kind: "escalate",
      cause: last.id,
      reason: `The ${role} was stopped: ${inertLine(last.failure?.message ?? "")}`,
      remedy,
      takesAnswer: true,
    };
  }
  if (kind === "budget" && alike > BACK_OFFS) return gaveUp(last, `The ${role} has been stopped ${alike} times.`);
  if (kind === "rate-limit") {
    return alike > BACK_OFFS
      ? gaveUp(last, `The provider has throttled or failed the ${role} ${alike} times.`)
      : backOff(last, alike, now);
  }
  if (kind === "quota")
    return alike > QUOTA_TRIES ? gaveUp(last, "The provider's quota is still spent.") : pause(last, now);
  const own = ownKinds(attempts);
  if (own.length < ATTEMPTS) return undefined;
  const causes = own.filter((one, at) => one !== own[at - 1]).map((one) => CAUSES[one] ?? one);
  return gaveUp(last, `The ${role} failed ${own.length} times: ${causes.join(", then ")}.`);
}

function backOff({ id, failure, request }: Run, times: number, now: number): Verdict | undefined {
  const asked = Math.min((failure?.retry_after_seconds ?? 0) * SECOND, HOUR);
  const pauseMs = Math.max(asked, Math.min(30 * SECOND * 2 ** (times - 1), 15 * MINUTE));
  const againInMs = (failure?.at ?? 0) + pauseMs - now;
  if (againInMs <= 0) return undefined;
  const reason = `The provider asked Legion to slow down, or is failing. The ${roleName(request.role)} starts again after ${Math.round(pauseMs / SECOND)} seconds.`;
  return { kind: "wait", reason, againInMs, deadline: { key: id, minutes: 120, remedy: `Say ${RETRY}.` } };
}

function pause({ failure, agent }: Run, now: number): Verdict | undefined {
  const againInMs = (failure?.at ?? 0) + HOUR - now;
  if (againInMs <= 0) return undefined;
  const reason = `Paused: the provider's quota or credit for ${inertLine(agent?.name ?? "the agent")} is spent.`;
  const remedy = `Top it up and say ${RETRY}. Legion also tries again each hour.`;
  return { kind: "wait", needs: "person", reason, remedy, againInMs };
}

function logOf({ url }: Run): string | undefined {
  return url && `[The run's log](${url}) has the details.`;
}

function askedForHelp(run: Run): Verdict {
  const blocker = inertLine(clip(run.escalation?.blocker ?? "", 4000));
  const reason = paragraphs(`The ${roleName(run.request.role)} needs a person: ${blocker}`, logOf(run));
  const remedy = `Reply here with your answer, or remove the obstacle and say ${RETRY}. The worker goes on from where it stopped.`;
  return { kind: "escalate", cause: run.id, reason, remedy, report: run.escalation, takesAnswer: true };
}

function gaveUp(run: Run, what: string): Verdict {
  const reason = paragraphs(what, fenced(clip(run.failure?.message ?? "", 4000)), logOf(run));
  return { kind: "escalate", cause: run.id, reason, remedy: `Mend the cause, then say ${RETRY}.`, takesAnswer: true };
}
