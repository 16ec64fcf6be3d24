import { LIMITS } from "../../../action/protocol/limits.ts";
import { type FileChange, isInterruption, type Report } from "../../../action/protocol/messages.ts";
import { parseResult } from "../../../action/protocol/results.ts";
import type { Run, RunFailure, RunRequest } from "../../engine/run.ts";
import type { RunOutcome } from "../../store/runs.ts";
import { refusals } from "./change-policy.ts";
import { findSecret } from "./secret-scan.ts";

const CONFLICT_MARKER = /^(?:<{7}|>{7}) /m;

export interface Judged {
  status: "succeeded" | "failed" | "escalated";
  outcome: RunOutcome;
  changes: FileChange[];
}

export function failed(kind: RunFailure["kind"], message: string): Judged {
  return { status: "failed", outcome: { failure: { kind, message } }, changes: [] };
}

interface Judge {
  request: RunRequest;
  /** Reads a file as it was before the run. */
  previous(path: string): Promise<string | undefined>;
  /** The part of a change that the App may not write, and that a person can. */
  setAside?(changes: FileChange[]): Promise<Run["forPerson"]>;
  /** Leaves out of a merge what it only takes from the base, which the default branch already holds. */
  ownPart(changes: FileChange[]): Promise<FileChange[]>;
}

/** A worker is untrusted: whatever the action checked is checked again. */
export async function judgeReport(report: Report, judge: Judge): Promise<Judged> {
  const judged = await (report.outcome === "failed" ? judgeFailure(report, judge) : judgeResult(report, judge));
  const notes = [...((await findSecret(report.notes.join("\n"))) ? [] : report.notes), ...(judged.outcome.notes ?? [])];
  return { ...judged, outcome: { ...judged.outcome, notes } };
}

async function judgeFailure({ failure, changes }: Report & { outcome: "failed" }, judge: Judge): Promise<Judged> {
  const withheld = "The message held a secret, and is withheld. See the log.";
  const message = (await findSecret(failure.message)) ? withheld : failure.message;
  const judged: Judged = { status: "failed", outcome: { failure: { ...failure, message } }, changes: [] };
  return isInterruption(failure) ? withUnfinished(judged, changes, judge) : judged;
}

async function judgeResult(report: Report & { outcome: "finished" }, judge: Judge): Promise<Judged> {
  const { request } = judge;
  const text = JSON.stringify(report.result ?? null);
  if (Buffer.byteLength(text) > LIMITS.resultBytes)
    return failed("result", `The result is over ${LIMITS.resultBytes} bytes.`);
  const parsed = parseResult(request.role, report.result);
  if (parsed.kind === "invalid") return failed("result", `The result is not valid:\n${parsed.problem}`);
  const secret = await findSecret(text);
  if (secret) return failed("result", `The result holds what looks like a secret (${secret}). Leave it out.`);
  if (parsed.kind === "escalation") {
    const { escalation } = parsed.value;
    return withUnfinished({ status: "escalated", outcome: { escalation }, changes: [] }, report.changes, judge);
  }

  const forPerson =
    request.writes === "anywhere" && !request.merge ? await judge.setAside?.(report.changes) : undefined;
  const inPatch = forPerson && (await findSecret(forPerson.patch));
  if (inPatch) return failed("change", `The workflow edit holds what looks like a secret (${inPatch}). Leave it out.`);
  const changes = request.writes ? report.changes.filter(({ path }) => !forPerson?.paths.includes(path)) : [];
  if (forPerson && request.mustChange && changes.length === 0) {
    const blocker = "The whole change is an edit to a workflow, which Legion may not make. The patch is on the issue.";
    const options = ["Commit the patch. Then reply here if work remains, or close the issue."];
    return { status: "escalated", outcome: { escalation: { blocker, options }, forPerson }, changes };
  }
  const givesBack = "scope" in parsed.value && parsed.value.scope === "bigger" && "requirements" in request.handoffs;
  const title = "title" in parsed.value ? parsed.value.title?.trim() : undefined;
  const retitles = title && request.oldTitles?.includes(title) === false;
  if (request.mustChange && changes.length === 0 && !givesBack && !retitles) {
    return failed("change", "No file was changed. Make the change, or escalate and say why none is needed.");
  }
  const refused = await refusalsOf(changes, judge);
  if (refused.length > 0) return failed("change", `The change was refused:\n${refused.join("\n")}`);
  const overruled = "plan_overruled" in parsed.value && parsed.value.plan_overruled;
  const notes = overruled ? [`It left the plan: ${overruled}`] : [];
  return {
    status: "succeeded",
    outcome: { result: parsed.value, changedFiles: changes.length, notes, forPerson },
    changes,
  };
}

async function refusalsOf(changes: FileChange[], { request, previous, ownPart }: Judge): Promise<string[]> {
  if (!request.writes) return [];
  if (!request.merge) return refusals(changes, request.writes, previous, request.lessonsFolder);
  const own = await ownPart(changes);
  const unresolved = own.filter(
    (change) => "base64" in change && CONFLICT_MARKER.test(Buffer.from(change.base64, "base64").toString()),
  );
  return [
    ...unresolved.slice(0, 20).map(({ path }) => `${path} still holds a conflict marker. Resolve it.`),
    ...(await refusals(own, request.writes, previous)),
  ];
}

async function withUnfinished(judged: Judged, changes: FileChange[], judge: Judge): Promise<Judged> {
  if (judge.request.writes !== "anywhere" || judge.request.merge) return judged;
  const [refusal] = await refusalsOf(changes, judge);
  if (refusal)
    return { ...judged, outcome: { ...judged.outcome, notes: [`Its unfinished work was not kept. ${refusal}`] } };
  return { ...judged, outcome: { ...judged.outcome, changedFiles: changes.length }, changes };
}
