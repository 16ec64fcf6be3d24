import { Work } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import type { Effect } from "../../engine/effects.ts";
import { type Policy, pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { type GateRecord, type Handoff, pass, type Verdict } from "../../engine/verdict.ts";
import { code, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { bullets, count, listed, paragraphs } from "../../text/words.ts";
import { acceptanceOf, acceptances, corrections, flag, howToAccept } from "./accept.ts";
import { type Finding, placeOf } from "./finding.ts";

export { ACCEPTANCE } from "./accept.ts";

declare module "../../engine/verdict.ts" {
  interface GateRecord {
    forReviewers?: { explained: { finding: string; reason: string }[]; notes: string[] };
  }
}

const MOST_SHOWN = 100;

const UNDO =
  "The change weakens the tests or checks that judge it. Undo each of these, and mend the code instead. " +
  "If the task truly calls for one, escalate and say why: only a person can accept it.";
const EXPLAIN =
  "Each of these needs a reason. If the task does not call for it, undo it. If it does, change nothing, and say " +
  'which requirement does in your result: "explanations": [{"finding": "<id>", "reason": "<why>"}]. ' +
  "The reviewers judge each reason, and the approver sees it.";
const JUDGE =
  "The gates found these. Judge each reason against the requirements: one that does not hold is a critical finding. " +
  "The notes are only places to look.";

const idsOf = (findings: Finding[]) => findings.map(({ id }) => id);
const described = (one: Finding) => `${one.path ? `${placeOf(one)}: ` : ""}${clip(one.message, 400)}`;

function atMost(lines: string[]): string[] {
  const more = lines.length - MOST_SHOWN;
  return more > 0 ? [...lines.slice(0, MOST_SHOWN), `There are ${more} more.`] : lines;
}

interface Outcome {
  /** Names what was judged. Without one, the head does. */
  cause?: string;
  /** What the implementer is told before the findings that block. */
  advice?: string;
  /** The verdict's reason, for a change that passes. */
  passed: string;
  record?: GateRecord;
  handoff?: Handoff;
}

/** A gate's verdict on its findings, by their levels. */
export function judgeFindings(context: StepContext, findings: Finding[], outcome: Outcome): Verdict {
  const given = acceptances(context.ledger);
  const reasonFor = reasons(context);
  const serious = findings.filter(({ level }) => level !== "note");
  const accepted = serious.flatMap((finding) => {
    const acceptance = acceptanceOf(given, finding.id);
    return acceptance ? [{ finding, by: acceptance.command.by, why: acceptance.why }] : [];
  });
  const rest = serious.filter(({ id }) => !acceptanceOf(given, id));
  const explained = rest.flatMap((finding) => {
    const reason = finding.level === "explain" && reasonFor(finding);
    return reason ? [{ finding, ...reason }] : [];
  });
  const open = rest.filter((one) => !explained.some(({ finding }) => finding === one));
  const blocking = open.filter(({ level }) => level === "block");

  const telling = untilDone(context, "Reporting what the gate found.", [
    ...(open.length > 0 ? [flag(idsOf(serious))] : []),
    ...(blocking.length > 0 ? [announcement(serious, blocking)] : []),
    ...corrections(context, { found: idsOf(findings), open: idsOf(open) }),
  ]);
  if (telling) return telling;
  if (open.length > 0) return sendBack(context, open, outcome);

  const notes = findings.filter(({ level }) => level === "note").map(described);
  const forReviewers = {
    explained: explained.map(({ finding, why }) => ({ finding: described(finding), reason: why })),
    notes: atMost(notes),
  };
  const overrules = [...accepted, ...explained].map(({ finding, by, why }) => ({
    what: `${finding.id} ${described(finding)}`,
    by,
    why,
  }));
  const acceptors = listed(new Set(accepted.map(({ by }) => code(by))));
  const reason = [
    outcome.passed,
    accepted.length > 0 && `${count(accepted.length, "weakening")} accepted by ${acceptors}.`,
    explained.length > 0 && `${count(explained.length, "finding")} explained by the implementer.`,
  ];
  return pass(reason.filter(Boolean).join(" "), outcome.handoff, {
    sha: pullOf(context).head,
    ...outcome.record,
    overrules: [...(outcome.record?.overrules ?? []), ...overrules],
    notes: forReviewers.notes.map((note) => inertLine(clip(note, 300))),
    forReviewers: explained.length + notes.length > 0 ? forReviewers : undefined,
  });
}

function sendBack(context: StepContext, open: Finding[], { cause, advice = UNDO }: Outcome): Verdict {
  const [blocking, unexplained] = [
    open.filter(({ level }) => level === "block"),
    open.filter(({ level }) => level === "explain"),
  ];
  const section = (lead: string, some: Finding[]) =>
    some.length > 0 ? [lead, ...atMost(some.map((one) => `[${one.id}] ${described(one)}`))] : [];
  const judged = cause ?? pullOf(context).head;
  const reason = [
    blocking.length > 0 && `The change weakens the tests or checks in ${count(blocking.length, "place")}.`,
    unexplained.length > 0 && `A reason is needed for ${count(unexplained.length, "finding")}.`,
  ];
  return {
    kind: "redo",
    // An answer that explains some of them is progress, and earns another round.
    cause: blocking.length > 0 ? judged : `${judged}:${digest(idsOf(open))}`,
    reason: reason.filter(Boolean).join(" "),
    feedback: [...section(advice, blocking), ...section(EXPLAIN, unexplained)],
    mayAnswer: blocking.length === 0,
    acceptable: idsOf(open),
    remedy: howToAccept(idsOf(open)),
  };
}

/** A reason that names an id holds while the finding does. One that names a file holds until the next edit. */
function reasons({ runs }: StepContext) {
  const own = runs.filter(({ request, status }) => request.role === "implementer" && status === "succeeded");
  const lastEdit = own.findLastIndex(({ changedFiles }) => changedFiles > 0);
  const given = own.flatMap((run, at) =>
    (Work.safeParse(run.result).data?.explanations ?? []).map(({ finding, reason }) => ({
      names: finding.replace(/^[[`]+|[\]`]+$/g, ""),
      isRecent: at >= lastEdit,
      by: run.agent?.name ?? "the implementer",
      why: clip(reason, 1000),
    })),
  );
  return ({ id, path }: Finding) =>
    given.findLast(({ names, isRecent }) => names === id || (isRecent && names === path));
}

/** Keyed by all that was found, so that accepting one of several does not post the rest again. */
function announcement(found: Finding[], open: Finding[]): Effect {
  const body = paragraphs(
    "This change weakens the tests or checks that judge it. Each of these must be undone, or accepted by a person.",
    bullets(atMost(open.map((one) => `${code(one.id)} in ${code(placeOf(one))}: ${code(clip(one.message, 400))}`))),
    howToAccept(idsOf(open)),
  );
  return { kind: "comment", key: `integrity:${digest(idsOf(found))}`, thread: "pull", body };
}

function foundSoFar({ passed }: StepContext) {
  const all = passed.flatMap(({ verdict }) => ("record" in verdict && verdict.record?.forReviewers) || []);
  return { explained: all.flatMap((one) => one.explained), notes: all.flatMap((one) => one.notes) };
}

/** A reviewer that started before a reason was given has not judged it, and is asked again. A note is not worth that. */
export const toReviewers: Pick<Policy, "brief" | "inputs"> = {
  brief(context, role) {
    const { explained, notes } = foundSoFar(context);
    if (role !== "reviewer" || explained.length + notes.length === 0) return undefined;
    return { handoffs: { gate_findings: { explained, notes } }, brief: { gate_findings: JUDGE } };
  },
  inputs(context, role) {
    const { explained } = foundSoFar(context);
    return role === "reviewer" && explained.length > 0 ? digest(explained) : undefined;
  },
};
