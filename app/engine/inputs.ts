import type { Role } from "../../action/protocol/results.ts";
import { digest } from "../digest.ts";
import { hasLanded } from "./commits.ts";
import type { Effect } from "./effects.ts";
import { type Entry, entries, epochOf, landedSha, recorded } from "./ledger.ts";
import type { Run, RunRequest } from "./run.ts";
import type { Snapshot } from "./snapshot.ts";
import { providerStage } from "./stages.ts";
import type { Input, Step, StepContext } from "./step.ts";

// A result, a failure as much as a pass, holds while what its step reads is the same. Sameness goes by content.

export function readsBranch({ reads }: Step): boolean {
  return reads.includes("change") || reads.includes("head");
}

/** The head, then each earlier head that is the same in these inputs. */
export function sameHeads({ head, ledger }: Pick<Snapshot, "head" | "ledger">, reads: Input[]): string[] {
  if (!head) return [];
  const known = entries(ledger, "content");
  const own = known.find(({ sha }) => sha === head);
  if (!own || reads.includes("head")) return [head];
  const part = reads.includes("lessons") ? "whole" : "change";
  return [head, ...known.flatMap((other) => (other !== own && other[part] === own[part] ? other.sha : []))];
}

/** What must be known of the text and of each head before any step is asked. One head alone needs no comparing. */
export function noteInputs({ issue, pull, ledger }: Snapshot): Effect[] {
  const texts = entries(ledger, "request");
  const seen = entries(ledger, "seen");
  const effects: Effect[] = [];
  if (!isLastText(issue, ledger)) {
    const fact = { kind: "request", revision: issue.revision, epoch: epochOf(ledger) } as const;
    effects.push({ kind: "record", key: `request:${texts.length}`, fact });
  }
  if (pull && seen.at(-1)?.sha !== pull.head)
    effects.push({ kind: "noteHead", key: `seen:${seen.length}`, sha: pull.head });
  // Lessons may come before the pull request, and the head that they were put on was then never seen.
  const lessons = entries(ledger, "commit").filter(({ made }) => made === "lessons");
  const withParent = (sha: string) => [lessons.find((commit) => commit.sha === sha)?.parent ?? sha, sha];
  const inOrder = [...seen.map(({ sha }) => sha), ...(pull ? [pull.head] : [])].flatMap(withParent);
  const heads = new Set([...inOrder, ...(pull ? lessons.map(({ parent }) => parent) : [])]);
  if (heads.size > 1) for (const sha of heads) effects.push({ kind: "noteContent", key: `content:${sha}`, sha });
  return effects.filter(({ key }) => !recorded(ledger, key));
}

/** A ledger from before ticks were left aside names the text verbatim. */
function isLastText({ revision, verbatim = revision }: Snapshot["issue"], ledger: Entry[]): boolean {
  return [revision, verbatim].includes(entries(ledger, "request").at(-1)?.revision ?? "");
}

/** Text that is edited and then put back is new again: the branch may hold work done for the text in between. */
export function textRevision(ledger: Entry[]): string {
  const texts = entries(ledger, "request");
  return digest(texts.at(-1)?.revision, texts.length);
}

function requirementsRevision({ ledger, requirements }: StepContext): string {
  return digest(textRevision(ledger), requirements?.revision);
}

/** What a step's failure rests on, to be kept with it. */
export function inputsOf(context: StepContext): Entry<"return">["inputs"] {
  const { step, head } = context;
  return {
    requirements: step.reads.includes("requirements") ? requirementsRevision(context) : undefined,
    head: readsBranch(step) ? head : undefined,
  };
}

/** Whether the failure that sent work back to this step still holds. `place` counts among that step's returns. */
function stillFails(context: StepContext, entry: Entry<"return">, place: number): boolean {
  const { stages, ledger, runs, step, name } = context;
  const gate = stages.find((stage) => stage.name === entry.from)?.step;
  if (entry.acceptable && gate?.acceptance?.covers(ledger, entry.acceptable)) return false;
  if (!entry.inputs || entry.byPerson) return true;
  if (!gate) return false;
  const { requirements, head } = entry.inputs;
  if (requirements && step.provides !== "requirements" && requirements !== requirementsRevision(context)) return false;
  // Work on it that has begun is not thrown away for a push, least of all for its own.
  const begun = (run: Run) => run.status === "running" || run.status === "succeeded" || run.changedFiles > 0;
  const takenUp = runs.some((run) => run.step === name && run.request.returns > place && begun(run));
  return !head || takenUp || sameHeads(context, gate.reads).includes(head);
}

/** What has come back to this step since it last succeeded, and still holds. */
export function unansweredReturns(context: StepContext) {
  const { ledger, runs, name } = context;
  const answered = runs.filter((run) => run.step === name && run.status === "succeeded" && hasLanded(ledger, run));
  const done = answered.at(-1)?.request.returns ?? 0;
  const returns = entries(ledger, "return").filter((entry) => entry.to === name);
  const unanswered = returns.filter((entry, place) => place >= done && stillFails(context, entry, place));
  // With its last returns void, the step asks for the very run that it has already had.
  return { total: Math.max(done, returns.findLastIndex((entry) => unanswered.includes(entry)) + 1), unanswered };
}

/** The times that the work went back, less those that were answered in words alone. */
export function reworks({ ledger, runs }: Snapshot): Entry<"return">[] {
  const changed = runs.filter((run) => landedSha(ledger, run));
  return [...new Set(changed.map(({ step }) => step))].flatMap((name) =>
    entries(ledger, "return")
      .filter(({ to }) => to === name)
      .slice(0, changed.findLast(({ step }) => step === name)?.request.returns),
  );
}

/** The run that dealt with a return, once what it changed is on the branch. */
export function runThatAnswered({ ledger, runs }: Snapshot, entry: Entry<"return">): Run | undefined {
  const place = entries(ledger, "return")
    .filter(({ to }) => to === entry.to)
    .indexOf(entry);
  return runs.find(
    (run) =>
      run.step === entry.to && run.status === "succeeded" && run.request.returns > place && hasLanded(ledger, run),
  );
}

type Revisions = NonNullable<RunRequest["revisions"]>;

/** Names the inputs of a run that is wanted now, and finds the runs that had the same ones. */
export function attemptsAt(context: StepContext, wanted: { role: Role; variant?: string; returns: number }) {
  const { step, name, ledger, handoffs, head } = context;
  const keyOf = (revisions: Revisions, ...more: number[]) =>
    digest(wanted.role, wanted.variant, textRevision(ledger), revisions, wanted.returns, ...more);
  const given = Object.entries(handoffs).map(([handoff, { revision }]): Revisions[number] => [handoff, revision]);
  const isInput = ([handoff]: Revisions[number]) =>
    !step.consults?.includes(handoff) || (step.judges?.includes(handoff) && handoffs[handoff]?.value !== undefined);
  const revisions = given.filter(isInput);
  const setbacks = () => reworks(context).filter(({ noSetback }) => !noSetback).length;
  const key = step.reads.includes("setbacks") ? keyOf(revisions, setbacks()) : keyOf(revisions);

  const hadSameInputs = ({ request, status }: Run) => {
    // A run may be from when every handoff was part of the key.
    if (request.key === key || request.key === keyOf(given)) return true;
    if (step.provides !== "change" || status !== "succeeded") return false;
    const possible = request.revisions ? [request.revisions] : subsets(revisions);
    return possible.some((had) => agree(context, had, revisions) && request.key === keyOf(had));
  };
  const judgesHead = head !== undefined && readsBranch(step);
  const attempts = context.runs.filter(
    (run) =>
      run.step === name &&
      run.status !== "cancelled" &&
      (!judgesHead || context.sameHeads.includes(run.sha)) &&
      hadSameInputs(run),
  );
  return { key, revisions, judgesHead, attempts };
}

/**
 * A step that enters or leaves the pipeline does not undo the change: the gates judge it by what is new. That ends
 * once the new step's work is itself sent back, as someone then wants another thing.
 */
function agree({ stages, ledger }: StepContext, had: Revisions, now: Revisions): boolean {
  const before = new Map(had);
  const wasSentBack = (handoff: string) =>
    entries(ledger, "return").some(({ to }) => to === providerStage(stages, handoff)?.name);
  return now.every(([handoff, revision]) =>
    before.has(handoff) ? before.get(handoff) === revision : !wasSentBack(handoff),
  );
}

function subsets<T>(items: T[]): T[][] {
  return Array.from({ length: 2 ** items.length }, (_, bits) => items.filter((_item, at) => bits & (1 << at)));
}
