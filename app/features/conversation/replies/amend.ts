import { isDeepStrictEqual } from "node:util";
import { Requirements, Work } from "../../../../action/protocol/results.ts";
import { digest } from "../../../digest.ts";
import { mayApprove } from "../../../engine/approvers.ts";
import type { Effect } from "../../../engine/effects.ts";
import { type Entry, entries, recorded } from "../../../engine/ledger.ts";
import type { StepContext, StepState, TaskContext } from "../../../engine/step.ts";
import type { Handoff, Verdict } from "../../../engine/verdict.ts";
import { code } from "../../../text/inert.ts";
import { clip } from "../../../text/shorten.ts";
import { listed } from "../../../text/words.ts";
import { reviewsOf } from "../reviews.ts";
import type { Look } from "./look.ts";
import { type Place, type Remark, remarkKey, replyKey } from "./types.ts";
import { amendmentText } from "./wording.ts";

const SEPARATOR = "+";

/** The architect's step, with the amendments laid over what it wrote. Whatever reads the requirements is then void. */
export function amendedVerdict(context: StepContext): Verdict | undefined {
  const all = entries(context.ledger, "amendment");
  if (all.length === 0) return undefined;
  const verdict = context.step.decide(context);
  if (verdict.kind !== "pass" || !verdict.handoff) return verdict;
  const { revision, value, run = revision } = verdict.handoff;
  const own = all.filter(({ of }) => of === revision);
  if (own.length === 0) return verdict;
  const handoff = {
    revision: revision + SEPARATOR + digest(own.map(({ key }) => key)),
    value: Object.assign({}, value, ...own.map(({ amended }) => amended)),
    // An approval is bound to this, so it stands over an entitled person's own words.
    run: own.findLast(({ entitled }) => !entitled)?.key ?? run,
  };
  return { ...verdict, handoff, reason: `Amended by ${listed(new Set(own.flatMap(({ by }) => by.map(code))))}.` };
}

export interface Standing {
  handoff: Handoff;
  requirements: Requirements;
}

export function requirementsIn({ stages }: TaskContext, steps: StepState[]): Standing | undefined {
  const name = stages.find(({ step }) => step.provides === "requirements")?.name;
  const verdict = steps.find((step) => step.name === name)?.verdict;
  const handoff = verdict && "handoff" in verdict ? verdict.handoff : undefined;
  const requirements = Requirements.safeParse(handoff?.value).data;
  return handoff && requirements && { handoff, requirements };
}

/** Undefined where the architect must do it: the work is split, or the oracle saw other requirements than these. */
export function amendmentEffects(task: TaskContext, given: Look["amendment"], now: Standing | undefined) {
  if (!given) return undefined;
  const { key, amended, from, remarks } = given;
  if (recorded(task.ledger, key)) return [];
  const before = now?.requirements;
  if (!now || !before || before.tasks) return undefined;
  if (!isDeepStrictEqual(Requirements.safeParse(from).data?.criteria, before.criteria)) return undefined;
  if (isDeepStrictEqual({ ...before, ...amended }, before)) return [];

  const entitled = remarks.every(
    (one) => one.mayApprove && mayApprove(task, { by: one.by, service: one.place.service }),
  );
  const by = [...new Set(remarks.map((remark) => remark.by))];
  const [of = ""] = now.handoff.revision.split(SEPARATOR);
  const words = remarks.map(({ text }) => clip(text, 4000));
  const body = amendmentText({ by, before, after: { ...before, ...amended } });
  const [to] = remarks;
  // Whoever is asked to approve it reads the issue.
  const onIssue = !entitled && to?.place.onPull;
  const effects: Effect[] = [
    ...(to ? [{ kind: "reply", key: `shown:${key}`, to, body } as const] : []),
    ...(onIssue ? [{ kind: "comment", key: `on-issue:${key}`, thread: "issue", body } as const] : []),
    { kind: "record", key, fact: { kind: "amendment", of, amended, by, words, entitled } },
  ];
  return effects;
}

/** For every worker, since the issue's own text still says otherwise. */
export function changesOfMind(ledger: Entry[]) {
  const amending = entries(ledger, "reading").filter(({ reading }) => reading.kind === "amend");
  const remarks = entries(ledger, "remark").filter(({ id }) => amending.some(({ reading }) => reading.remark === id));
  if (remarks.length === 0) return undefined;
  const note = "People with write access changed their minds. The last word outranks the issue and earlier results.";
  return { handoffs: { amendments: { note, words: remarks.map(({ by, text }) => ({ by, text: clip(text, 4000) })) } } };
}

/**
 * Some requests go straight to the implementer. When it finds one at odds with the requirements, the person's own
 * words get the look that they were spared: an author never rewrites the criteria that judge it.
 */
export function secondLooks(task: TaskContext): Effect[] {
  const { runs, ledger, pull } = task;
  if (!pull) return [];
  const place: Place = { service: "github", ref: String(pull.number), onPull: true };
  return runs.flatMap((run, at) => {
    if (!run.request.handoffs.requirements || !Work.safeParse(run.result).data?.contradicts_requirements) return [];
    const earlier = runs.slice(0, at).findLast(({ step, status }) => step === run.step && status === "succeeded");
    const returns = entries(ledger, "return").filter(({ to }) => to === run.step);
    const answered = returns.slice(earlier?.request.returns ?? 0, run.request.returns);
    const told = entries(ledger, "command").filter(({ key }) => run.told?.includes(key));
    const said = [...answered.flatMap((entry) => spokenIn(task, entry)), ...told.map(fromCommand)];
    return said.flatMap(({ id: source, ...words }): Effect[] => {
      const remark: Remark = { url: "", place, addressed: true, ...words, id: `again-${source}` };
      if (recorded(ledger, remarkKey(remark))) return [];
      return [
        // The implementer has answered it already.
        { kind: "record", key: replyKey(remark), fact: { kind: "done" } },
        { kind: "record", key: remarkKey(remark), fact: { ...remark, kind: "remark", isRequest: false } },
      ];
    });
  });
}

type Spoken = Pick<Remark, "id" | "by" | "text" | "mayApprove"> & Partial<Remark>;

/** Whoever may approve on GitHub may steer there, which is not so in other trackers. */
function fromCommand({ commentId, by, argument, service, name }: Entry<"command">): Spoken {
  return { id: commentId, by, text: argument, mayApprove: service === "github" || name === "reject" || name === "fix" };
}

function spokenIn({ ledger, see }: TaskContext, { cause }: Entry<"return">): Spoken[] {
  const command = entries(ledger, "command").find(({ key }) => key === cause);
  if (command) return [fromCommand(command)];
  const sent = entries(ledger, "remarksSent").find((one) => one.cause === cause)?.remarks;
  if (sent) {
    const unlooked = entries(ledger, "remark").filter(({ id, isRequest }) => isRequest && sent.includes(id));
    return unlooked.map(({ key: _key, ...remark }) => remark);
  }
  return reviewsOf({ cause }).flatMap((id) => {
    const by = see("reviews").find((review) => [review.id, ...(review.earlier ?? [])].includes(id))?.by;
    const { body, comments } = see("reviewText", id);
    const text = [body, ...comments.map((comment) => `${comment.place}: ${comment.body}`)].join("\n\n").trim();
    return by ? [{ id: `review-${id}`, by, text: clip(text, 20_000), mayApprove: true }] : [];
  });
}
